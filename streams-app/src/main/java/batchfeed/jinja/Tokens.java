package batchfeed.jinja;

import batchfeed.error.Wording;
import java.util.List;
import java.util.function.Supplier;

/** The parsers' place among a template's tokens. */
final class Tokens {
    private static final int DEEPEST = 60;

    enum Kind {
        TEXT,
        PRINT,
        STATEMENT,
        END_OF_TAG,
        NAME,
        STRING,
        INTEGER,
        FLOAT,
        OPERATOR,
        END_OF_TEMPLATE
    }

    record Token(Kind kind, String text, int line) {
        /** Whether it is this word or sign. */
        boolean is(String wanted) {
            return (kind == Kind.NAME || kind == Kind.OPERATOR) && text.equals(wanted);
        }
    }

    private final List<Token> tokens;
    private int at;
    private int depth;

    Tokens(List<Token> tokens) {
        this.tokens = tokens;
    }

    Token peek() {
        return peek(0);
    }

    Token peek(int ahead) {
        return tokens.get(Math.min(at + ahead, tokens.size() - 1));
    }

    Token next() {
        Token token = peek();
        at++;
        return token;
    }

    boolean at(Kind kind) {
        return peek().kind() == kind;
    }

    boolean take(String word) {
        boolean isThere = peek().is(word);
        at += isThere ? 1 : 0;
        return isThere;
    }

    void expect(String word) {
        if (!take(word)) {
            throw unexpected("'" + word + "'");
        }
    }

    String name() {
        if (!at(Kind.NAME)) {
            throw unexpected("a name");
        }
        return next().text();
    }

    void endTag() {
        if (!at(Kind.END_OF_TAG)) {
            throw unexpected("the end of the tag");
        }
        next();
    }

    <T> T nested(Supplier<T> part) {
        if (++depth > DEEPEST) {
            throw error("it nests deeper than " + DEEPEST + " levels");
        }
        T parsed = part.get();
        depth--;
        return parsed;
    }

    TemplateError unexpected(String wanted) {
        return error("expected " + wanted + ", not "
                + (at(Kind.END_OF_TEMPLATE) ? "the end" : Wording.quote(peek().text())));
    }

    TemplateError error(String problem) {
        return new TemplateError(problem).at(peek().line());
    }
}
