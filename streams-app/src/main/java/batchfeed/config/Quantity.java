package batchfeed.config;

import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A number with a unit, as configs and options spell it.
 *
 * @param form how to write one, for a message
 */
public record Quantity(Map<String, Long> units, String form) {
    public static final Quantity MILLISECONDS = new Quantity(
            Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "min", 60_000L, "h", 3_600_000L, "d", 86_400_000L),
            "a time with its unit, such as 500ms, 5s, 10m, 2h or 7d");
    static final Quantity BYTES = new Quantity(
            Map.of(
                    "",
                    1L,
                    "b",
                    1L,
                    "kb",
                    1000L,
                    "mb",
                    1_000_000L,
                    "gb",
                    1_000_000_000L,
                    "kib",
                    1L << 10,
                    "mib",
                    1L << 20,
                    "gib",
                    1L << 30),
            "a size such as 500KB or 8MB");

    private static final Pattern SPELLING = Pattern.compile("(\\d{1,12}(?:\\.\\d{1,9})?) ?([a-z]*)");

    public OptionalLong parse(String text) {
        Matcher parts = SPELLING.matcher(text.toLowerCase(Locale.ROOT));
        Long unit = parts.matches() ? units.get(parts.group(2)) : null;
        return unit == null
                ? OptionalLong.empty()
                : OptionalLong.of(Math.round(Double.parseDouble(parts.group(1)) * unit));
    }
}
