package batchfeed.record;

import batchfeed.error.Wording;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads lists and dicts as Python prints them, and as NumPy does: in {@code array(...)}, or without commas. */
public final class PrintedValue {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final Pattern WORD = Pattern.compile("-?[A-Za-z_][\\w.]{0,40}");
    private static final Pattern NUMBER = Pattern.compile("-?\\d{1,400}(\\.\\d{0,400})?([eE][+-]?\\d{1,3})?");
    private static final Pattern TYPE = Pattern.compile(",\\s*+dtype=[\\w<>|']{1,20}");

    private final String text;
    private int at;

    private PrintedValue(String text) {
        this.text = text;
    }

    /** @throws BadSentence if the text is not one such value */
    public static JsonNode parse(String text) {
        PrintedValue reader = new PrintedValue(text);
        JsonNode value = reader.value(0);
        reader.skipSpace();
        if (reader.at < text.length()) {
            throw reader.unexpected();
        }
        return value;
    }

    private JsonNode value(int depth) {
        if (depth > Limits.NESTING) {
            throw new BadSentence(Reason.TOO_LARGE, "it nests deeper than " + Limits.NESTING + " levels");
        }
        if (take('[')) {
            return list(']', depth);
        }
        if (take('(')) {
            return list(')', depth);
        }
        if (take('{')) {
            return dict(depth);
        }
        if (text.startsWith("'", at) || text.startsWith("\"", at)) {
            return NODES.textNode(string());
        }
        String number = match(NUMBER);
        if (!number.isEmpty()) {
            return number.matches("-?\\d+")
                    ? NODES.numberNode(new BigInteger(number))
                    : NODES.numberNode(Double.parseDouble(number));
        }
        int start = at;
        String word = match(WORD);
        if ((word.equals("array") || word.startsWith("np.")) && take('(')) {
            JsonNode wrapped = value(depth + 1);
            match(TYPE);
            expect(')');
            return wrapped;
        }
        return switch (word) {
            case "None", "nan" -> NODES.nullNode();
            case "True", "np.True_" -> NODES.booleanNode(true);
            case "False", "np.False_" -> NODES.booleanNode(false);
            default -> {
                at = start;
                throw unexpected();
            }
        };
    }

    private ArrayNode list(char close, int depth) {
        ArrayNode items = NODES.arrayNode();
        while (!take(close)) {
            items.add(value(depth + 1));
            int end = at;
            if (!take(',') && at == end && !text.startsWith(String.valueOf(close), at)) {
                throw unexpected();
            }
        }
        return items;
    }

    private ObjectNode dict(int depth) {
        ObjectNode dict = NODES.objectNode();
        while (!take('}')) {
            JsonNode key = value(depth + 1);
            if (!key.isTextual()) {
                throw unexpected();
            }
            expect(':');
            dict.set(key.asText(), value(depth + 1));
            if (!take(',') && !text.startsWith("}", at)) {
                throw unexpected();
            }
        }
        return dict;
    }

    private String string() {
        char quote = next();
        StringBuilder string = new StringBuilder();
        for (char each = next(); each != quote; each = next()) {
            string.appendCodePoint(each == '\\' ? escaped(next()) : each);
        }
        return string.toString();
    }

    private int escaped(char letter) {
        return switch (letter) {
            case 'n' -> '\n';
            case 'r' -> '\r';
            case 't' -> '\t';
            case '\\', '\'', '"' -> letter;
            case 'x' -> hex(2);
            case 'u' -> hex(4);
            case 'U' -> hex(8);
            default -> throw unexpected();
        };
    }

    private int hex(int digits) {
        long point = 0;
        for (int i = 0; i < digits; i++) {
            char digit = next();
            if (!HexFormat.isHexDigit(digit)) {
                throw unexpected();
            }
            point = 16 * point + HexFormat.fromHexDigit(digit);
        }
        if (point > Character.MAX_CODE_POINT) {
            throw unexpected();
        }
        return (int) point;
    }

    private char next() {
        if (at == text.length()) {
            throw unexpected();
        }
        return text.charAt(at++);
    }

    private String match(Pattern pattern) {
        Matcher matcher = pattern.matcher(text).region(at, text.length());
        if (!matcher.lookingAt()) {
            return "";
        }
        at = matcher.end();
        return matcher.group();
    }

    private void expect(char wanted) {
        if (!take(wanted)) {
            throw unexpected();
        }
    }

    private boolean take(char wanted) {
        skipSpace();
        boolean isThere = at < text.length() && text.charAt(at) == wanted;
        at += isThere ? 1 : 0;
        return isThere;
    }

    private void skipSpace() {
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
    }

    private BadSentence unexpected() {
        return new BadSentence(
                Reason.UNDECODABLE,
                at == text.length()
                        ? "it is cut short"
                        : text.startsWith("...", at)
                                ? "NumPy has left items out of it, where it has '...'"
                                : "it cannot be read from " + Wording.quote(text.substring(at)));
    }
}
