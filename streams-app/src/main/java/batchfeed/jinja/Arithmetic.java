package batchfeed.jinja;

import batchfeed.jinja.Values.Markup;
import batchfeed.jinja.Values.Tuple;
import java.util.ArrayList;
import java.util.List;

/** The operators {@code + - * / // % ~}. */
final class Arithmetic {
    private static final long LARGEST_EXACT_DOUBLE = 1L << 53;

    private Arithmetic() {}

    static Object apply(Run run, String sign, Object left, Object right) {
        if (sign.equals("~")) {
            return joined(run, Printer.text(run, left), Printer.text(run, right));
        }
        if (sign.equals("+") && (Values.textOf(left) != null || Values.listOf(left) != null)) {
            return added(run, left, right);
        }
        if (sign.equals("*") && (left instanceof String || right instanceof String)) {
            String text = Values.string(left instanceof String ? left : right);
            long times = Math.min(Integer.MAX_VALUE, Values.integer(left instanceof String ? right : left));
            run.payForText(text.length() * Math.max(0, times));
            return text.repeat((int) Math.max(0, times));
        }
        return onNumbers(sign, left, right);
    }

    static Object onNumbers(String sign, Object left, Object right) {
        if (left instanceof Double || right instanceof Double || sign.equals("/")) {
            return onFloats(sign, decimal(left), decimal(right));
        }
        long first = Values.integer(left);
        long second = Values.integer(right);
        try {
            return switch (sign) {
                case "+" -> Math.addExact(first, second);
                case "-" -> Math.subtractExact(first, second);
                case "*" -> Math.multiplyExact(first, second);
                case "//" -> second == -1 ? Math.negateExact(first) : Math.floorDiv(first, second);
                default -> Math.floorMod(first, second);
            };
        } catch (ArithmeticException e) {
            throw outOfRange();
        }
    }

    static double decimal(Object value) {
        if (value instanceof Double number) {
            return number;
        }
        long whole = Values.integer(value);
        if (whole > LARGEST_EXACT_DOUBLE || whole < -LARGEST_EXACT_DOUBLE) {
            throw outOfRange();
        }
        return (double) whole;
    }

    private static double onFloats(String sign, double first, double second) {
        double result = switch (sign) {
            case "+" -> first + second;
            case "-" -> first - second;
            case "*" -> first * second;
            case "/" -> first / second;
            default -> throw TemplateError.unsupported(sign + " on a float");
        };
        if (!Double.isFinite(result)) {
            throw outOfRange();
        }
        return result;
    }

    private static Object added(Run run, Object left, Object right) {
        if (left instanceof Markup || right instanceof Markup) {
            return new Markup(joined(run, escaped(run, left), escaped(run, right)));
        }
        if (left instanceof String text) {
            return joined(run, text, Values.string(right));
        }
        if (!(left instanceof List && right instanceof List) && !(left instanceof Tuple && right instanceof Tuple)) {
            throw Values.wrong(right, "one that can be added to a list");
        }
        List<Object> both = new ArrayList<>(Values.items(run, left));
        both.addAll(Values.items(run, right));
        return left instanceof Tuple ? new Tuple(both) : both;
    }

    private static String escaped(Run run, Object value) {
        if (value instanceof Markup markup) {
            return markup.text();
        }
        String text = Values.string(value);
        run.payForText(5L * text.length());
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("'", "&#39;")
                .replace("\"", "&#34;");
    }

    private static String joined(Run run, String left, String right) {
        run.payForText((long) left.length() + right.length());
        return left + right;
    }

    private static TemplateError outOfRange() {
        return new TemplateError("a number is too large, or is divided by zero");
    }
}
