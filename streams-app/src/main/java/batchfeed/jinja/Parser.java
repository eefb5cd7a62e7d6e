package batchfeed.jinja;

import batchfeed.error.Wording;
import batchfeed.jinja.Block.Flow;
import batchfeed.jinja.Block.Statement;
import batchfeed.jinja.Tokens.Kind;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Parses a template's tags into statements that run themselves. */
final class Parser {
    private static final Block NOTHING = new Block(List.of(), Set.of());
    private static final Set<String> RESERVED = Set.of("true", "false", "none", "True", "False", "None", "loop");

    /** What is known so far of the scope that is being parsed. */
    private static final class Frame {
        final Set<String> seen = new HashSet<>();
        final Set<String> own = new HashSet<>();
        int conditions;
        boolean isLoop;
        boolean inLoop;
        boolean inMacro;
    }

    private record Branch(int line, Expression condition, Block body) {}

    private final Tokens tokens;
    private final ExpressionParser expressions;
    private Frame frame = new Frame();
    private boolean sawGeneration;

    Parser(Tokens tokens) {
        this.tokens = tokens;
        expressions = new ExpressionParser(tokens, this::noteRead);
    }

    Block template() {
        return new Block(statements(), frame.own);
    }

    boolean sawGeneration() {
        return sawGeneration;
    }

    /** Up to the name of one of these tags, or else to the template's end. */
    private List<Statement> statements(String... ends) {
        List<Statement> statements = new ArrayList<>();
        while (!tokens.at(Kind.END_OF_TEMPLATE)) {
            Tokens.Token token = tokens.next();
            if (token.kind() == Kind.STATEMENT && Stream.of(ends).anyMatch(tokens.peek()::is)) {
                return statements;
            }
            Statement statement = statement(token);
            statements.add(scope -> {
                scope.run.line = token.line();
                return statement.run(scope);
            });
        }
        if (ends.length > 0) {
            throw tokens.unexpected(ends[ends.length - 1]);
        }
        return statements;
    }

    private Statement statement(Tokens.Token first) {
        if (first.kind() == Kind.TEXT) {
            return simple(scope -> scope.run.write(first.text()));
        }
        Statement statement = first.kind() == Kind.PRINT ? print() : tokens.nested(this::tag);
        tokens.endTag();
        return statement;
    }

    private Statement print() {
        Expression value = expressions.tuple(true);
        return simple(scope -> scope.run.write(Printer.text(scope.run, scope.evaluate(value))));
    }

    private Statement tag() {
        String name = tokens.name();
        return switch (name) {
            case "if" -> choice();
            case "for" -> loop();
            case "set" -> assignment();
            case "macro" -> macro();
            case "generation" -> generation();
            case "break" -> jump(Flow.BREAK);
            case "continue" -> jump(Flow.CONTINUE);
            default -> throw tokens.error("the tag " + Wording.quote(name) + " is misplaced or not supported");
        };
    }

    private Statement choice() {
        List<Branch> branches = new ArrayList<>();
        frame.conditions++;
        do {
            branches.add(new Branch(tokens.peek().line(), expressions.tuple(false), body("elif", "else", "endif")));
        } while (tokens.take("elif"));
        Block otherwise = tokens.take("else") ? body("endif") : NOTHING;
        tokens.expect("endif");
        frame.conditions--;
        return scope -> {
            for (Branch branch : branches) {
                scope.run.line = branch.line();
                if (Values.isTrue(scope.evaluate(branch.condition()))) {
                    return branch.body().run(scope);
                }
            }
            return otherwise.run(scope);
        };
    }

    private Statement loop() {
        BiConsumer<Scope, Object> target = target(names());
        tokens.expect("in");
        Expression items = expressions.tuple(false);
        Frame outer = open();
        Expression condition = tokens.take("if") ? expressions.expression() : scope -> true;
        frame = outer;
        Block body = scoped(inner -> inner.isLoop = true, "else", "endfor");
        Block otherwise = tokens.take("else") ? scoped(inner -> {}, "endfor") : NOTHING;
        tokens.expect("endfor");
        return simple(scope -> {
            Loop loop = new Loop(Values.items(scope.run, scope.evaluate(items)), item -> {
                Scope trial = scope.inner(NOTHING);
                target.accept(trial, item);
                return Values.isTrue(trial.evaluate(condition));
            });
            Flow flow = Flow.NEXT;
            boolean finishedAny = false;
            while (flow != Flow.BREAK && loop.advance()) {
                Scope turn = scope.inner(body);
                target.accept(turn, loop.item());
                turn.set("loop", loop);
                flow = body.run(turn);
                finishedAny |= flow == Flow.NEXT;
            }
            if (!finishedAny) {
                otherwise.run(scope.inner(otherwise));
            }
        });
    }

    private Statement assignment() {
        List<String> names = names();
        boolean isAttribute = names.size() == 1 && tokens.take(".");
        BiConsumer<Scope, Object> target = isAttribute ? attribute(names.get(0), tokens.name()) : target(names);
        Expression value = tokens.take("=") ? expressions.tuple(true) : captured();
        names.forEach(isAttribute ? this::noteRead : this::noteSet);
        return simple(scope -> target.accept(scope, scope.evaluate(value)));
    }

    private Expression captured() {
        Block body = scoped(inner -> {}, "endset");
        tokens.expect("endset");
        return scope -> scope.run.capture(() -> body.run(scope.inner(body)));
    }

    private Statement macro() {
        if (frame.isLoop
                || frame.inLoop) { // Jinja shares a loop's variables among its turns, which such a macro could tell.
            throw tokens.error("a macro that is defined in a loop is not supported");
        }
        String name = variable();
        noteSet(name);
        Frame outer = open();
        Map<String, Expression> defaults = new LinkedHashMap<>();
        tokens.expect("(");
        while (!tokens.take(")")) {
            if (!defaults.isEmpty()) {
                tokens.expect(",");
            }
            String parameter = variable();
            defaults.put(
                    parameter, tokens.take("=") ? expressions.expression() : scope -> new Values.Undefined(parameter));
        }
        frame = outer;
        Block body = scoped(
                inner -> {
                    inner.inMacro = true;
                    inner.seen.addAll(defaults.keySet());
                },
                "endmacro");
        tokens.expect("endmacro");
        return simple(scope -> scope.set(name, new Macro(name, defaults, body, scope)));
    }

    private Statement generation() {
        sawGeneration = true;
        Block body = scoped(inner -> {}, "endgeneration");
        tokens.expect("endgeneration");
        return simple(scope -> scope.run.generate(() -> body.run(scope.inner(body))));
    }

    private Statement jump(Flow flow) {
        if (!frame.isLoop) {
            throw tokens.error("break and continue must stand in a loop, and in no other block inside it");
        }
        return scope -> flow;
    }

    private Block body(String... ends) {
        tokens.take(":");
        tokens.endTag();
        return new Block(statements(ends), frame.own);
    }

    private Block scoped(Consumer<Frame> setUp, String... ends) {
        Frame outer = open();
        setUp.accept(frame);
        Block body = body(ends);
        frame = outer;
        return body;
    }

    /** Begins an inner frame, and gives the one to go back to. */
    private Frame open() {
        Frame outer = frame;
        frame = new Frame();
        frame.inMacro = outer.inMacro;
        frame.inLoop = outer.inLoop || outer.isLoop;
        return outer;
    }

    private List<String> names() {
        boolean inBrackets = tokens.take("(");
        List<String> names = new ArrayList<>();
        do {
            names.add(variable());
        } while (tokens.take(","));
        if (inBrackets) {
            tokens.expect(")");
        }
        return names;
    }

    private String variable() {
        if (RESERVED.contains(tokens.peek().text())) {
            throw tokens.unexpected("a variable");
        }
        return tokens.name();
    }

    private void noteRead(String name) {
        if (name.equals("self") || (frame.inMacro && name.matches("varargs|kwargs|caller"))) {
            throw tokens.error("the name " + name + " is not supported");
        }
        frame.seen.add(name);
    }

    private void noteSet(String name) {
        if (frame.seen.add(name) && frame.conditions == 0) {
            frame.own.add(name);
        }
    }

    private static BiConsumer<Scope, Object> target(List<String> names) {
        return (scope, value) -> {
            List<Object> parts = names.size() == 1 ? List.of(value) : Values.items(scope.run, value);
            if (parts.size() != names.size()) {
                throw new TemplateError(Wording.count(parts.size(), "value") + " for " + names.size() + " names");
            }
            for (int i = 0; i < names.size(); i++) {
                scope.set(names.get(i), parts.get(i));
            }
        };
    }

    private static BiConsumer<Scope, Object> attribute(String owner, String name) {
        return (scope, value) -> {
            if (!(scope.get(owner) instanceof Values.Namespace namespace)) {
                throw new TemplateError(owner + " is no namespace, so nothing can be set in it");
            }
            namespace.set(name, value);
        };
    }

    private static Statement simple(Consumer<Scope> action) {
        return scope -> {
            action.accept(scope);
            return Flow.NEXT;
        };
    }
}
