package batchfeed.jinja;

import batchfeed.jinja.Tokens.Kind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Parses expressions. The methods stand in the order of Jinja's precedence, the loosest first. */
final class ExpressionParser {
    private static final List<String> COMPARISONS = List.of("==", "!=", "<", "<=", ">", ">=", "in");
    private static final List<List<String>> ARITHMETIC =
            List.of(List.of("+", "-"), List.of("~"), List.of("*", "/", "//", "%"));
    private static final List<Kind> VALUES = List.of(Kind.NAME, Kind.STRING, Kind.INTEGER, Kind.FLOAT);
    private static final Expression NONE = scope -> Values.NONE;

    private final Tokens tokens;
    private final Consumer<String> namesRead;

    ExpressionParser(Tokens tokens, Consumer<String> namesRead) {
        this.tokens = tokens;
        this.namesRead = namesRead;
    }

    /** One expression, or several with commas between them. */
    Expression tuple(boolean withConditional) {
        List<Expression> items = new ArrayList<>();
        do {
            items.add(withConditional ? expression() : tokens.nested(() -> logic("or")));
            if (items.size() == 1 && !tokens.peek().is(",")) {
                return items.get(0);
            }
        } while (tokens.take(",")
                && !tokens.at(Kind.END_OF_TAG)
                && !tokens.peek().is(")"));
        return scope -> new Values.Tuple(all(scope, items));
    }

    Expression expression() {
        return tokens.nested(() -> {
            Expression result = logic("or");
            while (tokens.take("if")) {
                Expression then = result;
                Expression condition = logic("or");
                Expression otherwise = tokens.take("else") ? expression() : scope -> new Values.Undefined("the else");
                result = scope -> scope.evaluate(Values.isTrue(scope.evaluate(condition)) ? then : otherwise);
            }
            return result;
        });
    }

    private Expression logic(String word) {
        boolean isOr = word.equals("or");
        Supplier<Expression> operand = () -> isOr ? logic("and") : negation();
        Expression result = operand.get();
        while (tokens.take(word)) {
            Expression left = result;
            Expression right = operand.get();
            result = scope -> {
                Object first = scope.evaluate(left);
                return Values.isTrue(first) == isOr ? first : scope.evaluate(right);
            };
        }
        return result;
    }

    private Expression negation() {
        return tokens.take("not") ? not(tokens.nested(this::negation)) : comparison();
    }

    private Expression comparison() {
        List<Expression> operands = new ArrayList<>(List.of(arithmetic(0)));
        List<String> signs = new ArrayList<>();
        while (atAny(COMPARISONS) || (tokens.peek().is("not") && tokens.peek(1).is("in"))) {
            signs.add((tokens.take("not") ? "not " : "") + tokens.next().text());
            operands.add(arithmetic(0));
        }
        if (signs.isEmpty()) {
            return operands.get(0);
        }
        return scope -> {
            Object left = scope.evaluate(operands.get(0));
            for (int i = 0; i < signs.size(); i++) {
                Object right = scope.evaluate(operands.get(i + 1));
                if (!Comparisons.holds(scope.run, signs.get(i), left, right)) {
                    return false;
                }
                left = right;
            }
            return true;
        };
    }

    private Expression arithmetic(int level) {
        if (level == ARITHMETIC.size()) {
            return filtered(signed());
        }
        Expression result = arithmetic(level + 1);
        while (atAny(ARITHMETIC.get(level))) {
            String sign = tokens.next().text();
            Expression left = result;
            Expression right = arithmetic(level + 1);
            result = scope -> Arithmetic.apply(scope.run, sign, scope.evaluate(left), scope.evaluate(right));
        }
        return result;
    }

    private Expression filtered(Expression first) {
        Expression result = first;
        while (tokens.peek().is("|") || tokens.peek().is("is")) {
            result = tokens.next().is("|") ? filter(result) : test(result);
        }
        return result;
    }

    private Expression filter(Expression value) {
        String name = tokens.name();
        Function<Scope, Arguments> arguments = tokens.take("(") ? arguments() : scope -> Arguments.NONE;
        return scope -> Filters.apply(scope.run, name, scope.evaluate(value), arguments.apply(scope));
    }

    private Expression test(Expression value) {
        boolean isNegated = tokens.take("not");
        String name = tokens.name();
        Function<Scope, Arguments> arguments = testArguments();
        Expression test = scope -> Predicates.holds(scope.run, name, scope.evaluate(value), arguments.apply(scope));
        return isNegated ? not(test) : test;
    }

    private Function<Scope, Arguments> testArguments() {
        if (tokens.take("(")) {
            return arguments();
        }
        boolean atValue = VALUES.contains(tokens.peek().kind()) || atAny(List.of("[", "{"));
        if (!atValue || atAny(List.of("else", "or", "and"))) {
            return scope -> Arguments.NONE;
        }
        Expression only = accessed(primary());
        return scope -> new Arguments(List.of(scope.evaluate(only)), Map.of());
    }

    private Expression signed() {
        if (!tokens.peek().is("-") && !tokens.peek().is("+")) {
            return accessed(primary());
        }
        long factor = tokens.next().is("-") ? -1 : 1;
        Expression value = tokens.nested(this::signed);
        return scope -> Arithmetic.onNumbers("*", factor, scope.evaluate(value));
    }

    private Expression accessed(Expression first) {
        Expression result = first;
        while (true) {
            Expression owner = result;
            if (tokens.take("(")) {
                Function<Scope, Arguments> arguments = arguments();
                result = scope -> Values.call(scope.run, scope.evaluate(owner), arguments.apply(scope));
            } else if (tokens.take("[")) {
                result = subscript(owner);
                tokens.expect("]");
            } else if (!tokens.take(".")) {
                return result;
            } else if (tokens.at(Kind.INTEGER)) {
                result = item(owner, primary());
            } else {
                String name = tokens.name();
                result = scope -> Access.attribute(scope.evaluate(owner), name);
            }
        }
    }

    private Expression subscript(Expression owner) {
        Expression start = tokens.peek().is(":") ? NONE : expression();
        if (!tokens.take(":")) {
            return item(owner, start);
        }
        Expression stop = atAny(List.of(":", "]")) ? NONE : expression();
        Expression step = tokens.take(":") && !tokens.peek().is("]") ? expression() : NONE;
        return scope -> Access.slice(
                scope.run, scope.evaluate(owner), scope.evaluate(start), scope.evaluate(stop), scope.evaluate(step));
    }

    private Expression primary() {
        if (tokens.take("(")) {
            Expression inner = tokens.peek().is(")") ? constant(new Values.Tuple(List.of())) : tuple(true);
            tokens.expect(")");
            return inner;
        }
        List<Expression> items = new ArrayList<>();
        if (tokens.take("[")) {
            eachUntil("]", () -> items.add(expression()));
            return scope -> all(scope, items);
        }
        if (tokens.take("{")) {
            eachUntil("}", () -> {
                items.add(expression());
                tokens.expect(":");
                items.add(expression());
            });
            return scope -> dict(scope, all(scope, items));
        }
        if (!VALUES.contains(tokens.peek().kind())) {
            throw tokens.unexpected("a value");
        }
        return tokens.at(Kind.NAME) ? named(tokens.name()) : constant(literal());
    }

    private Object literal() {
        if (tokens.at(Kind.INTEGER)) {
            return Long.valueOf(tokens.next().text());
        }
        if (tokens.at(Kind.FLOAT)) {
            return Double.valueOf(tokens.next().text());
        }
        StringBuilder joined = new StringBuilder();
        while (tokens.at(Kind.STRING)) {
            joined.append(tokens.next().text());
        }
        return joined.toString();
    }

    private Expression named(String name) {
        namesRead.accept(name);
        return switch (name) {
            case "true", "True" -> constant(true);
            case "false", "False" -> constant(false);
            case "none", "None" -> NONE;
            default -> scope -> scope.get(name);
        };
    }

    /** After the opening bracket. */
    private Function<Scope, Arguments> arguments() {
        List<Expression> placed = new ArrayList<>();
        List<Expression> dicts = new ArrayList<>();
        eachUntil(")", () -> {
            if (tokens.take("**")) {
                dicts.add(expression());
            } else if (tokens.peek(1).is("=")) {
                String name = tokens.name();
                tokens.expect("=");
                Expression value = expression();
                dicts.add(scope -> Map.of(name, scope.evaluate(value)));
            } else if (dicts.isEmpty()) {
                placed.add(expression());
            } else {
                throw tokens.unexpected("a named argument");
            }
        });
        return scope -> Arguments.of(scope.run, all(scope, placed), all(scope, dicts));
    }

    private void eachUntil(String closing, Runnable item) {
        while (!tokens.take(closing)) {
            item.run();
            if (!tokens.peek().is(closing)) {
                tokens.expect(",");
            }
        }
    }

    private boolean atAny(List<String> words) {
        return words.stream().anyMatch(tokens.peek()::is);
    }

    private static Expression item(Expression owner, Expression key) {
        return scope -> Access.item(scope.run, scope.evaluate(owner), scope.evaluate(key));
    }

    private static Expression not(Expression value) {
        return scope -> !Values.isTrue(scope.evaluate(value));
    }

    private static Expression constant(Object value) {
        return scope -> value;
    }

    private static List<Object> all(Scope scope, List<Expression> items) {
        scope.run.payForItems(items.size());
        List<Object> values = new ArrayList<>(items.size());
        for (Expression item : items) {
            values.add(scope.evaluate(item));
        }
        return values;
    }

    private static Map<Object, Object> dict(Scope scope, List<Object> keysAndValues) {
        Map<Object, Object> dict = new LinkedHashMap<>();
        for (int i = 0; i < keysAndValues.size(); i += 2) {
            dict.put(Values.key(scope.run, keysAndValues.get(i)), keysAndValues.get(i + 1));
        }
        return dict;
    }
}
