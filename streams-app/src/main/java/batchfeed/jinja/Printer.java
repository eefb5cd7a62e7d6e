package batchfeed.jinja;

import batchfeed.jinja.Values.Tuple;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes values as Python's {@code str} and {@code json.dumps} do. */
final class Printer {
    /** @param indent null for one line */
    private record Style(
            boolean isJson, boolean isAscii, @Nullable String indent, String comma, String colon, boolean sortsKeys) {}

    private static final Style PYTHON = new Style(false, false, null, ", ", ": ", false);

    private final Run run;
    private final Style style;
    private final StringBuilder out = new StringBuilder();
    private int depth;

    private Printer(Run run, Style style) {
        this.run = run;
        this.style = style;
    }

    static String text(Run run, Object value) {
        String text = Values.textOf(value);
        return text != null ? text : value instanceof Values.Undefined ? "" : new Printer(run, PYTHON).print(value);
    }

    static String json(Run run, Object value, Arguments given) {
        Object width = given.orNone("indent");
        String indent = width == Values.NONE
                ? null
                : Values.string(width instanceof String ? width : Arithmetic.apply(run, "*", " ", width));
        List<Object> separators = given.orNone("separators") == Values.NONE
                ? List.of(indent == null ? ", " : ",", ": ")
                : Values.items(run, given.get("separators"));
        if (separators.size() != 2) {
            throw new TemplateError("tojson takes two separators");
        }
        Style style = new Style(
                true,
                given.isTrue("ensure_ascii"),
                indent,
                Values.string(separators.get(0)),
                Values.string(separators.get(1)),
                given.isTrue("sort_keys"));
        return new Printer(run, style).print(value);
    }

    private String print(Object value) {
        value(value);
        return out.toString();
    }

    private void value(Object value) {
        run.enter();
        if (value instanceof String text) {
            string(text);
        } else if (value instanceof Map<?, ?> dict) {
            dict(dict);
        } else if (value instanceof Tuple tuple && !style.isJson()) {
            items("(", tuple.items(), this::value, tuple.items().size() == 1 ? ",)" : ")");
        } else if (value instanceof List || value instanceof Tuple) {
            items("[", Values.items(run, value), this::value, "]");
        } else if (value instanceof Boolean truth) {
            add(style.isJson() ? truth.toString() : truth ? "True" : "False");
        } else if (value instanceof Number number) {
            add(number instanceof Double decimal ? decimal(decimal) : number.toString());
        } else if (value == Values.NONE) {
            add(style.isJson() ? "null" : "None");
        } else {
            throw Values.wrong(value, "one that can be written");
        }
        run.leave();
    }

    private void dict(Map<?, ?> dict) {
        List<Object> keys = new ArrayList<>(Values.items(run, dict));
        if (style.sortsKeys()) {
            keys.sort((left, right) -> Comparisons.order(run, left, right));
        }
        items(
                "{",
                keys,
                key -> {
                    value(style.isJson() && !(key instanceof String) ? new Printer(run, style).print(key) : key);
                    add(style.colon());
                    value(Access.item(run, dict, key));
                },
                "}");
    }

    private void items(String opening, List<Object> items, Consumer<Object> writer, String closing) {
        add(opening);
        depth++;
        for (int i = 0; i < items.size(); i++) {
            add(i == 0 ? "" : style.comma());
            newLine();
            writer.accept(items.get(i));
        }
        depth--;
        if (!items.isEmpty()) {
            newLine();
        }
        add(closing);
    }

    private void newLine() {
        String indent = style.indent();
        for (int i = 0; indent != null && i <= depth; i++) {
            add(i == 0 ? "\n" : indent);
        }
    }

    private void string(String text) {
        run.payForText(2L * text.length());
        char quote = style.isJson() || (text.contains("'") && !text.contains("\"")) ? '"' : '\'';
        String letters = style.isJson() ? "nrtbf" : "nrt";
        out.append(quote);
        for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
            int point = text.codePointAt(at);
            int control = "\n\r\t\b\f".indexOf(point);
            if (point == quote || point == '\\') {
                out.append('\\').append((char) point);
            } else if (control >= 0 && control < letters.length()) {
                out.append('\\').append(letters.charAt(control));
            } else if (isWrittenAsItIs(point)) {
                out.appendCodePoint(point);
            } else {
                escape(point);
            }
        }
        out.append(quote);
    }

    private boolean isWrittenAsItIs(int point) {
        if (style.isJson() || point <= '~') {
            return point >= ' ' && !(style.isAscii() && point > '~');
        }
        return switch (Character.getType(point)) {
            case Character.UNASSIGNED -> // Python's version decides.
                throw TemplateError.unsupported("printing a list or dict with a character that Java does not know");
            case Character.CONTROL, Character.FORMAT, Character.PRIVATE_USE -> false;
            default -> !Character.isSpaceChar(point);
        };
    }

    private void escape(int point) {
        if (!style.isJson() && point <= 0xFF) {
            add("\\x" + HexFormat.of().toHexDigits((byte) point));
        } else if (!style.isJson() && point > 0xFFFF) {
            add("\\U" + HexFormat.of().toHexDigits(point));
        } else {
            for (char unit : Character.toChars(point)) {
                add("\\u" + HexFormat.of().toHexDigits(unit));
            }
        }
    }

    /** The fewest digits that give the number back, which Java 17 does not always write. */
    private String decimal(double number) {
        BigDecimal exact = new BigDecimal(Math.abs(number));
        BigDecimal shortest = BigDecimal.ZERO;
        for (int digits = 1; shortest.doubleValue() != Math.abs(number); digits++) {
            run.payForItems(16L + exact.precision());
            shortest = exact.round(new MathContext(digits, RoundingMode.HALF_EVEN));
            if (shortest.doubleValue() != Math.abs(number)) { // Above a power of two, doubles lie twice as far apart.
                shortest = exact.round(new MathContext(digits, RoundingMode.UP));
            }
        }
        shortest = shortest.stripTrailingZeros();
        int exponent = shortest.precision() - shortest.scale() - 1;
        String sign = Math.copySign(1, number) < 0 ? "-" : "";
        if (exponent >= -4 && exponent < 16) {
            return sign + shortest.toPlainString() + (shortest.scale() <= 0 ? ".0" : "");
        }
        return sign
                + shortest.scaleByPowerOfTen(-exponent).toPlainString()
                + (exponent < 0 ? "e-" : "e+")
                + (Math.abs(exponent) < 10 ? "0" : "")
                + Math.abs(exponent);
    }

    private void add(String text) {
        run.payForText(text.length());
        out.append(text);
    }
}
