package batchfeed.text;

import batchfeed.primitive.IntList;
import java.util.Locale;

/**
 * Lowercases as Python's {@code str.lower()} does, which is what the vocabularies were made with. Java's own differs
 * on where a word's last Σ is, and takes quadratic time on text full of Σ or İ.
 */
public final class Lowercase {
    private static final char SIGMA = 'Σ';
    private static final char DOTTED_I = 'İ';
    private static final String WORD_INNER_PUNCTUATION = "'.:·\u0387\u055F\u05F4‘’\u2024\u2027\uFE13\uFE52\uFE55＇．：";

    private Lowercase() {}

    public static String of(String text) {
        if (text.indexOf(SIGMA) < 0 && text.indexOf(DOTTED_I) < 0) {
            return text.toLowerCase(Locale.ROOT);
        }
        StringBuilder lower = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
            int point = text.codePointAt(i);
            if (point == DOTTED_I) {
                lower.append("i\u0307");
            } else if (point == SIGMA && casedBefore(text, i) && !casedFrom(text, i + 1)) {
                lower.append('ς');
            } else {
                lower.appendCodePoint(Character.toLowerCase(point));
            }
        }
        return lower.toString();
    }

    /** For each char of the text, or of its lowercase form, the code point of the text that it came from. */
    public static int[] origins(String text, boolean lowercased) {
        IntList origins = new IntList();
        int[] points = text.codePoints().toArray();
        for (int place = 0; place < points.length; place++) {
            int chars = lowercased && points[place] == DOTTED_I ? 2 : Character.charCount(points[place]);
            for (int i = 0; i < chars; i++) {
                origins.add(place);
            }
        }
        return origins.toArray();
    }

    private static boolean casedBefore(String text, int end) {
        int i = end;
        while (i > 0 && ignorable(text.codePointBefore(i))) {
            i -= Character.charCount(text.codePointBefore(i));
        }
        return i > 0 && cased(text.codePointBefore(i));
    }

    private static boolean casedFrom(String text, int start) {
        int i = start;
        while (i < text.length() && ignorable(text.codePointAt(i))) {
            i += Character.charCount(text.codePointAt(i));
        }
        return i < text.length() && cased(text.codePointAt(i));
    }

    private static boolean cased(int point) {
        return Character.isLowerCase(point) || Character.isUpperCase(point) || Character.isTitleCase(point);
    }

    private static boolean ignorable(int point) {
        return switch (Character.getType(point)) {
            case Character.NON_SPACING_MARK,
                    Character.ENCLOSING_MARK,
                    Character.FORMAT,
                    Character.MODIFIER_LETTER,
                    Character.MODIFIER_SYMBOL -> true;
            default -> WORD_INNER_PUNCTUATION.indexOf(point) >= 0;
        };
    }
}
