package batchfeed.jinja;

import batchfeed.error.Wording;
import batchfeed.jinja.Tokens.Kind;
import batchfeed.jinja.Tokens.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.Strings;

/** Cuts a template into tokens, and drops the white space that {@code trim_blocks} and {@code lstrip_blocks} drop. */
final class Lexer {
    private static final Pattern OPENING = Pattern.compile("\\{([{%#])([-+]?)");
    private static final Pattern NAME = Pattern.compile("[A-Za-z_]\\w{0,200}+(?!\\w)");
    private static final Pattern FLOAT =
            Pattern.compile("(?<!\\.)\\d{1,30}(?:(?:\\.\\d{1,30})?[eE][+-]?\\d{1,2}|\\.\\d{1,30})(?!\\w)");
    private static final Pattern INTEGER = Pattern.compile("(?:0|[1-9]\\d{0,17})(?!\\w)");
    private static final Pattern OPERATOR = Pattern.compile("//|\\*\\*|[=!<>]=|[-+/*%~\\[\\](){}<>=.:|,]");
    private static final Pattern CODE_POINT =
            Pattern.compile("x\\p{XDigit}{2}|u\\p{XDigit}{4}|U00(?:0\\p{XDigit}|10)\\p{XDigit}{4}|[0-7]{1,3}");

    private final String source;
    private final List<Token> tokens = new ArrayList<>();
    private int at;
    private int line = 1;
    private int counted;

    private Lexer(String source) {
        this.source = Strings.CS.removeEnd(source.replace("\r\n", "\n").replace('\r', '\n'), "\n");
    }

    static List<Token> tokens(String source) {
        Lexer lexer = new Lexer(source);
        try {
            lexer.readAll();
        } catch (TemplateError e) {
            throw e.at(lexer.line());
        }
        return lexer.tokens;
    }

    private void readAll() {
        Matcher opening = OPENING.matcher(source);
        while (opening.find(at)) {
            String tag = opening.group(1);
            add(Kind.TEXT, source.substring(at, textEnd(opening.start(), tag, opening.group(2))));
            at = opening.end();
            switch (tag) {
                case "#" -> comment();
                case "%" -> tag(Kind.STATEMENT, "%}");
                default -> tag(Kind.PRINT, "}}");
            }
        }
        add(Kind.TEXT, source.substring(at));
        add(Kind.END_OF_TEMPLATE, "");
    }

    private int textEnd(int tagStart, String tag, String sign) {
        boolean stripsLines = sign.equals("-");
        int end = tagStart;
        while (end > at && Texts.isSpace(source.charAt(end - 1)) && (stripsLines || source.charAt(end - 1) != '\n')) {
            end--;
        }
        boolean beginsLine = end == 0 || source.charAt(end - 1) == '\n';
        return stripsLines || (beginsLine && sign.isEmpty() && !tag.equals("{")) ? end : tagStart;
    }

    private void comment() {
        int end = source.indexOf("#}", at);
        if (end < 0) {
            throw new TemplateError("a comment is not closed");
        }
        at = end > at && "+-".indexOf(source.charAt(end - 1)) >= 0 ? end - 1 : end;
        close("#}");
    }

    private void tag(Kind kind, String closing) {
        add(kind, "");
        int brackets = 0;
        for (skipSpace(); brackets > 0 || !close(closing); skipSpace()) {
            if (at == source.length()) {
                throw new TemplateError("a tag is not closed with " + closing);
            }
            char first = source.charAt(at);
            brackets += "([{".indexOf(first) >= 0 ? 1 : ")]}".indexOf(first) >= 0 ? -1 : 0;
            if (first == '\'' || first == '"') {
                add(Kind.STRING, string(first));
            } else if (!(take(NAME, Kind.NAME)
                    || take(OPERATOR, Kind.OPERATOR)
                    || take(FLOAT, Kind.FLOAT)
                    || take(INTEGER, Kind.INTEGER))) {
                throw new TemplateError("it cannot be read from " + Wording.quote(source.substring(at)));
            }
        }
        add(Kind.END_OF_TAG, closing);
    }

    private boolean close(String closing) {
        boolean isPrint = closing.equals("}}");
        if (skip("-" + closing)) {
            skipSpace();
        } else if (skip(closing)) {
            at += !isPrint && source.startsWith("\n", at) ? 1 : 0;
        } else {
            return !isPrint && skip("+" + closing);
        }
        return true;
    }

    private String string(char quote) {
        StringBuilder string = new StringBuilder();
        at++;
        for (char each = next(); each != quote; each = next()) {
            string.append(each == '\\' ? escaped() : String.valueOf(each));
        }
        return string.toString();
    }

    private String escaped() {
        Matcher number = CODE_POINT.matcher(source).region(at, source.length());
        char letter = next();
        if (number.lookingAt()) {
            at = number.end();
            int point = letter <= '7'
                    ? Integer.parseInt(number.group(), 8)
                    : Integer.parseInt(number.group().substring(1), 16);
            if (Character.getType(point) == Character.SURROGATE) {
                throw TemplateError.unsupported("half of a surrogate pair");
            }
            return Character.toString(point);
        }
        if (letter > '~' || "xuUN".indexOf(letter) >= 0) {
            throw TemplateError.unsupported("the escape " + Wording.quote("\\" + letter));
        }
        int known = "\\'\"abfnrtv".indexOf(letter);
        return known >= 0 ? "\\'\"\007\b\f\n\r\t\013".substring(known, known + 1) : letter == '\n' ? "" : "\\" + letter;
    }

    private char next() {
        if (at == source.length()) {
            throw new TemplateError("a string is not closed");
        }
        return source.charAt(at++);
    }

    private boolean take(Pattern pattern, Kind kind) {
        Matcher matcher = pattern.matcher(source).region(at, source.length()).useTransparentBounds(true);
        if (!matcher.lookingAt()) {
            return false;
        }
        add(kind, matcher.group());
        at = matcher.end();
        return true;
    }

    private boolean skip(String text) {
        boolean isThere = source.startsWith(text, at);
        at += isThere ? text.length() : 0;
        return isThere;
    }

    private void skipSpace() {
        while (at < source.length() && Texts.isSpace(source.charAt(at))) {
            at++;
        }
    }

    private void add(Kind kind, String text) {
        if (kind != Kind.TEXT || !text.isEmpty()) {
            tokens.add(new Token(kind, text, line()));
        }
    }

    private int line() {
        for (; counted < at; counted++) {
            line += source.charAt(counted) == '\n' ? 1 : 0;
        }
        return line;
    }
}
