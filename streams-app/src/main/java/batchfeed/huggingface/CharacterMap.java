package batchfeed.huggingface;

import com.fasterxml.jackson.databind.JsonNode;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Runs normalizers that replace each character by a string, which it learns from a {@link Probe}.
 *
 * <p>Unicode's normal forms and SentencePiece's table also look at the combining marks after a character, and never
 * further. For those, each such cluster is put to the probe as a whole, and the text is declined unless the cluster comes
 * out as its characters do one by one.
 */
final class CharacterMap implements Rewrite {
    private static final int CHARACTERS = 0x20000;
    private static final int MOST_CLUSTERS = 1 << 16;
    private static final int LONGEST_CLUSTER = 16;
    private static final int MOST_PACKED = 3;
    private static final Pattern GRAPHEME = Pattern.compile("\\X");

    private enum Role {
        STANDS_ALONE,
        JOINS_PREVIOUS,
        UNSURE
    }

    private record Image(String text, Role role) {}

    private final Probe probe;
    private final boolean seesClusters;
    private final @Nullable Image[] images = new Image[CHARACTERS];
    private final Map<String, Boolean> clusters = new ConcurrentHashMap<>();

    /**
     * The characters of a short image that stands alone, and above them their count plus one; else 0. BERT makes three of
     * each Chinese character, and finding them here saves a third of the time to tokenize it.
     */
    private final long[] packed = new long[Character.MAX_VALUE + 1];

    CharacterMap(List<JsonNode> steps) {
        probe = Probe.ofNormalizers(steps);
        seesClusters = steps.stream().anyMatch(CharacterMap::seesClusters);
    }

    @Override
    public char @Nullable [] apply(char[] text, int from, int to) {
        char[] result = new char[MOST_PACKED * (to - from)];
        int length = 0;
        int checked = from;
        for (int i = from; i < to; ) {
            long quick = packed[text[i]];
            if (quick != 0) {
                result[length] = (char) quick;
                result[length + 1] = (char) (quick >>> Character.SIZE);
                result[length + 2] = (char) (quick >>> (2 * Character.SIZE));
                length += (int) (quick >>> (MOST_PACKED * Character.SIZE)) - 1;
                i++;
                continue;
            }
            int point = Character.codePointAt(text, i);
            Image image = image(point);
            if (image.role != Role.STANDS_ALONE && i >= checked) {
                checked = image.role == Role.UNSURE ? -1 : clusterEnd(text, from, i, to);
                if (checked < 0) {
                    return null;
                }
            }
            i += Character.charCount(point);
            int end = length + image.text.length();
            int needed = end + MOST_PACKED * (to - i);
            if (needed > result.length) {
                result = Arrays.copyOf(result, 2 * needed);
            }
            image.text.getChars(0, image.text.length(), result, length);
            length = end;
        }
        return Arrays.copyOf(result, length);
    }

    /** The end of the cluster whose first mark is here, or -1 if its characters act on each other. */
    private int clusterEnd(char[] text, int from, int mark, int to) {
        int start = mark == from ? mark : mark - Character.charCount(Character.codePointBefore(text, mark));
        int end = mark;
        while (end < to && image(Character.codePointAt(text, end)).role == Role.JOINS_PREVIOUS) {
            end += Character.charCount(Character.codePointAt(text, end));
        }
        String cluster = new String(text, start, end - start);
        Boolean separable = clusters.get(cluster);
        if (separable == null && cluster.length() <= LONGEST_CLUSTER && clusters.size() < MOST_CLUSTERS) {
            separable = isSeparable(cluster);
            clusters.put(cluster, separable);
        }
        return separable != null && separable ? end : -1;
    }

    private boolean isSeparable(String cluster) {
        StringBuilder apart = new StringBuilder();
        cluster.codePoints().forEach(point -> apart.append(image(point).text));
        // Where the first character is dropped, a later normalizer joins the marks to the one before it.
        return !image(cluster.codePointAt(0)).text.isEmpty()
                && probe.normalize(cluster).contentEquals(apart);
    }

    private Image image(int point) {
        if (point >= CHARACTERS) {
            return new Image("", Role.UNSURE);
        }
        Image image = images[point];
        return image != null ? image : learn(point);
    }

    private Image learn(int point) {
        String text = probe.normalize(Character.toString(point));
        Image image = new Image(text, seesClusters ? role(point, text) : Role.STANDS_ALONE);
        images[point] = image;
        if (image.role == Role.STANDS_ALONE && text.length() <= MOST_PACKED && Character.isBmpCodePoint(point)) {
            long fields = (text.length() + 1L) << (MOST_PACKED * Character.SIZE);
            for (int i = 0; i < text.length(); i++) {
                fields |= (long) text.charAt(i) << (i * Character.SIZE);
            }
            packed[point] = fields;
        }
        return image;
    }

    private static Role role(int point, String image) {
        String character = Character.toString(point);
        boolean joinsNext = point == '\r' || GRAPHEME.matcher(character + "a").matches();
        if (joinsNext || !Character.isDefined(point)) {
            return Role.UNSURE;
        }
        boolean joins = startsWithMark(character)
                || startsWithMark(Normalizer.normalize(character, Normalizer.Form.NFKD))
                || startsWithMark(image);
        return joins ? Role.JOINS_PREVIOUS : Role.STANDS_ALONE;
    }

    private static boolean startsWithMark(String text) {
        if (text.isEmpty()) {
            return false;
        }
        int point = text.codePointAt(0);
        return Character.getType(point) == Character.COMBINING_SPACING_MARK
                || Character.UnicodeBlock.HANGUL_JAMO.equals(Character.UnicodeBlock.of(point))
                || GRAPHEME.matcher("a" + Character.toString(point)).matches();
    }

    private static boolean seesClusters(JsonNode step) {
        return switch (PipelineTraits.type(step)) {
            case "Lowercase", "StripAccents" -> false;
            case "BertNormalizer" ->
                step.path("strip_accents").asBoolean(step.path("lowercase").asBoolean(true));
            default -> true;
        };
    }
}
