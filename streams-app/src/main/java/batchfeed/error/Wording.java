package batchfeed.error;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Puts users' text into messages safely. */
public final class Wording {
    private static final int QUOTED_CHARACTERS = 60;
    private static final int SLIP_EDITS = 2;

    private Wording() {}

    /** The text in quotes, shortened and {@link #printable}. */
    public static String quote(String text) {
        return "'" + printable(shorten(text, QUOTED_CHARACTERS)) + "'";
    }

    public static String shorten(String text, int characters) {
        if (text.length() <= characters || text.codePointCount(0, text.length()) <= characters) {
            return text;
        }
        return text.substring(0, text.offsetByCodePoints(0, characters)) + "...";
    }

    /** Spells out control and invisible characters, so that text cannot steer a terminal or forge a log line. */
    public static String printable(String text) {
        return spellInvisible(text, point -> String.format(Locale.ROOT, "<U+%04X>", point));
    }

    /** Replaces each character that could steer a terminal or split a line. */
    public static String spellInvisible(String text, IntFunction<String> spelling) {
        StringBuilder result = new StringBuilder(text.length());
        text.codePoints().forEach(point -> {
            switch (Character.getType(point)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.SURROGATE,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR -> result.append(spelling.apply(point));
                default -> result.appendCodePoint(point);
            }
        });
        return result.toString();
    }

    /** What to say of an unknown name: the known one that it may be a slip for, or else all of them. */
    public static String suggest(String typed, Collection<String> known) {
        String nearest = nearest(typed, known);
        int edits =
                new LevenshteinDistance(Math.max(SLIP_EDITS, nearest.length() / 2)).apply(comparable(typed), nearest);
        return edits >= 0
                ? "did you mean " + quote(nearest) + "?"
                : "the known ones are "
                        + known.stream().sorted().map(Wording::printable).collect(Collectors.joining(", ")) + ".";
    }

    /** The known name that takes the fewest edits to reach. */
    public static String nearest(String typed, Collection<String> known) {
        String lower = comparable(typed);
        return Collections.min(
                known,
                Comparator.comparing(
                        name -> LevenshteinDistance.getDefaultInstance().apply(lower, name)));
    }

    private static String comparable(String typed) {
        return shorten(typed, QUOTED_CHARACTERS).toLowerCase(Locale.ROOT);
    }

    /** A count with thousands separators. */
    public static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    /** A count and its noun: "1 batch", "2,001 sentences". */
    public static String count(long count, String noun) {
        return number(count) + " " + noun + (count == 1 ? "" : noun.endsWith("ch") ? "es" : "s");
    }
}
