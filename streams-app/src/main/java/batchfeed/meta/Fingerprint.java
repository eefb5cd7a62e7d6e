package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.primitive.Digest;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The fingerprint that a starting feed takes on. No fingerprint may ever give one id two meanings, so one that was
 * kept while labels were appended is spent: going back to the short list and appending others must not revive it.
 */
public record Fingerprint(String value, List<String> spent) {
    /** @param labelsAreWidth whether their number is a tensor's width, so that appending one changes the batches too */
    public static Fingerprint choose(
            @Nullable FeedDescription recorded,
            String encoding,
            List<String> labels,
            boolean labelsAreWidth,
            String given) {
        if (recorded == null) {
            return new Fingerprint(given, List.of());
        }
        int kept = recorded.labels().size();
        boolean sameIds = encoding.equals(recorded.encoding())
                && (labelsAreWidth ? kept == labels.size() : kept <= labels.size())
                && labels.subList(0, kept).equals(recorded.labels());
        Set<String> spent = new LinkedHashSet<>(recorded.spentFingerprints());
        if (sameIds ? kept < labels.size() : given.equals(recorded.fingerprint())) {
            spent.add(recorded.fingerprint());
        }
        if (sameIds) {
            return new Fingerprint(recorded.fingerprint(), List.copyOf(spent));
        }
        // Derived rather than random, so that instances which start together agree.
        String fresh = given;
        while (spent.contains(fresh) || fresh.equals(recorded.fingerprint())) {
            fresh = digest(fresh + "\n" + encoding + "\n" + String.join("\n", labels));
        }
        return new Fingerprint(fresh, List.copyOf(spent));
    }

    private static String digest(String text) {
        return HexFormat.of().formatHex(Digest.sha256().digest(text.getBytes(UTF_8)), 0, 8);
    }
}
