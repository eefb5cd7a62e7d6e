package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FingerprintTest {
    @Test
    void appendedLabelsKeepItAndOtherChangesDoNot() {
        FeedDescription first = restart(null, "e", List.of("a", "b"), "first");
        assertThat(restart(first, "e", List.of("a", "b", "c"), "second").fingerprint())
                .isEqualTo("first");
        assertThat(restart(first, "e", List.of("b", "a"), "second").fingerprint())
                .isEqualTo("second");
        assertThat(restart(first, "f", List.of("a", "b"), "second").fingerprint())
                .isEqualTo("second");
    }

    @Test
    void undoingAChangeBringsTheOldOneBack() {
        FeedDescription mistaken = restart(restart(null, "e", List.of("a"), "first"), "f", List.of("a"), "second");
        assertThat(restart(mistaken, "e", List.of("a"), "first").fingerprint()).isEqualTo("first");
    }

    @Test
    void noHistoryGivesAnIdTwoMeaningsUnderOneFingerprint() {
        for (int seed = 0; seed < 300; seed++) {
            Random random = new Random(seed);
            Map<String, String> meanings = new HashMap<>();
            FeedDescription feed = null;
            for (int start = 0; start < 30; start++) {
                String encoding = random.nextInt(5) == 0 ? "e" : "f";
                List<String> labels = random.ints(random.nextInt(4), 0, 2)
                        .mapToObj(String::valueOf)
                        .toList();
                feed = restart(feed, encoding, labels, encoding + labels);
                assertThat(meanings.computeIfAbsent(feed.fingerprint(), unused -> encoding))
                        .isEqualTo(encoding);
                for (int id = 0; id < labels.size(); id++) {
                    String label = labels.get(id);
                    assertThat(meanings.computeIfAbsent(feed.fingerprint() + "#" + id, unused -> label))
                            .as("seed %d", seed)
                            .isEqualTo(label);
                }
            }
        }
    }

    private static FeedDescription restart(
            FeedDescription recorded, String encoding, List<String> labels, String given) {
        Fingerprint chosen = Fingerprint.choose(recorded, encoding, labels, false, given);
        FeedDescription next = new FeedDescription(
                1,
                "n",
                "t",
                "m",
                false,
                "i",
                Map.of(),
                "s",
                1,
                1,
                "",
                "",
                chosen.value(),
                encoding,
                labels,
                chosen.spent(),
                null,
                null,
                null,
                null,
                null,
                null,
                false,
                false,
                null,
                null,
                null);
        return FeedDescription.parse(next.toJson().toString().getBytes(UTF_8), "n.meta");
    }
}
