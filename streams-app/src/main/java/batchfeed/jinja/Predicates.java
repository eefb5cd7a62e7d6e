package batchfeed.jinja;

import batchfeed.error.Wording;
import batchfeed.jinja.Values.Undefined;
import batchfeed.jinja.Values.View;
import java.math.BigInteger;
import java.util.Map;

/** What may follow {@code is}. Jinja calls them tests. */
final class Predicates {
    private Predicates() {}

    static boolean holds(Run run, String name, Object value, Arguments arguments) {
        if (arguments.placed().isEmpty() && arguments.named().isEmpty()) {
            return holds(name, value);
        }
        Object other = arguments.placedAs("other").get("other");
        return switch (name) {
            case "eq", "equalto", "==" -> Comparisons.holds(run, "==", value, other);
            case "ne", "!=" -> Comparisons.holds(run, "!=", value, other);
            case "lt", "lessthan", "<" -> Comparisons.holds(run, "<", value, other);
            case "le", "<=" -> Comparisons.holds(run, "<=", value, other);
            case "gt", "greaterthan", ">" -> Comparisons.holds(run, ">", value, other);
            case "ge", ">=" -> Comparisons.holds(run, ">=", value, other);
            case "in" -> Comparisons.holds(run, "in", value, other);
            case "divisibleby" -> Arithmetic.onNumbers("%", value, other).equals(0L);
            case "sameas" -> {
                if (!(other instanceof Boolean) && other != Values.NONE) {
                    throw TemplateError.unsupported("sameas with any but true, false and none");
                }
                yield other.equals(value);
            }
            default -> throw unsupported(name);
        };
    }

    private static boolean holds(String name, Object value) {
        return switch (name) {
            case "defined" -> !(value instanceof Undefined);
            case "undefined" -> value instanceof Undefined;
            case "none" -> value == Values.NONE;
            case "true" -> Boolean.TRUE.equals(value);
            case "false" -> Boolean.FALSE.equals(value);
            case "boolean" -> value instanceof Boolean;
            case "integer" -> value instanceof Long || value instanceof BigInteger;
            case "float" -> value instanceof Double;
            case "number" -> Comparisons.isNumber(value);
            case "string" -> Values.textOf(value) != null;
            case "mapping" -> value instanceof Map;
            case "sequence" -> value instanceof View view ? view.isRange() : hasLength(value);
            case "iterable" -> hasLength(value) || value instanceof Values.Generator || value instanceof Loop;
            case "even" -> Values.integer(value) % 2 == 0;
            case "odd" -> Values.integer(value) % 2 != 0;
            default -> throw unsupported(name);
        };
    }

    private static boolean hasLength(Object value) {
        return Values.textOf(value) != null
                || Values.listOf(value) != null
                || value instanceof Map
                || value instanceof Undefined;
    }

    private static TemplateError unsupported(String name) {
        return TemplateError.unsupported("the test " + Wording.quote(name) + " in this form");
    }
}
