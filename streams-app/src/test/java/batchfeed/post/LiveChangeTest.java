package batchfeed.post;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.meta.LiveShares;
import batchfeed.protocol.HeaderText;
import batchfeed.protocol.Marker;
import batchfeed.record.Reason;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LiveChangeTest extends WithPostedFeed {
    @Test
    void addedLabelsRetryEachSentenceOnceAsSoonAsAllItsLabelsAreKnown() throws IOException {
        labelledFeed("task: tagging\nignore-tag: _");
        reject(Reason.UNKNOWN_LABEL, tagged("b", "a", "_", "b"));
        reject(Reason.UNKNOWN_LABEL, tagged("bc", "b", "c"));
        reject(Reason.UNKNOWN_LABEL, tagged("z", "z"));
        reject(Reason.TOO_LONG, tagged("long", "b"));
        LabelChange change = new LabelChange(cluster, config);
        assertThat(change.add(List.of("b", "a"), notice -> {}))
                .isEqualTo(new LabelChange.Outcome(List.of("a", "b"), List.of("b"), 1));
        reject(Reason.UNKNOWN_LABEL, tagged("late", "b"));
        change.add(List.of("c"), notice -> {});
        retryRejected();
        assertThat(change.add(List.of("z"), notice -> {}).labels()).containsExactly("a", "b", "c", "z");
        assertThat(texts()).containsExactly("LABELS", "b", "LABELS", "bc", "late", "z", "long", "LABELS");
        for (String wrong : List.of("", " b", "b\nc", "_")) {
            assertThatThrownBy(() -> change.add(List.of(wrong), notice -> {}))
                    .hasMessageContaining("cannot be a label");
        }
    }

    @Test
    void labelsAreRefusedWhereTheyWouldChangeAWidthOrThereAreNone() throws IOException {
        labelledFeed("task: classification\nproblem: multi-label");
        assertThatThrownBy(() -> new LabelChange(cluster, config).add(List.of("b"), notice -> {}))
                .hasMessageContaining("width");
        feed("");
        assertThatThrownBy(() -> new LabelChange(cluster, config).add(List.of("b"), notice -> {}))
                .hasMessageContaining("has no labels");
    }

    @Test
    void sharesAreCheckedWithEarlierChangesAndHoldUntilTheConfigsOwnChanges() {
        feed("mix: {replay: {share: 30%}, general: {share: 20%}}");
        new MixChange(cluster, config).apply(List.of("general=0.7", "replay=12.5%"));
        Map.of(
                        "replay=30%", "under 100%",
                        "replay=1", "under 100%",
                        "replay=50", "write replay=50%",
                        "replay=-1%", "write it as replay=30%",
                        "replay", "POOL=SHARE",
                        "genral=0", "did you mean 'general'?")
                .forEach((wrong, fix) -> assertThatThrownBy(() -> new MixChange(cluster, config).apply(List.of(wrong)))
                        .hasMessageContaining(fix));
        assertThat(records())
                .singleElement()
                .satisfies(marker -> assertThat(HeaderText.of(marker.headers(), Marker.SHARES_HEADER))
                        .isEqualTo("{\"general\":0.7,\"replay\":0.125}"))
                .satisfies(marker -> assertThat(HeaderText.of(marker.headers(), Marker.CONFIGURED_HEADER))
                        .isEqualTo("{\"replay\":0.3,\"general\":0.2}"));

        LiveShares live = new LiveShares(cluster, config.topics());
        live.dropOutdated(Map.of("replay", 0.1, "general", 0.2));
        assertThat(live.asked(Map.of("replay", 0.3, "general", 0.2))).isEqualTo(Map.of("replay", 0.3, "general", 0.7));
        feed("");
        assertThatThrownBy(() -> new MixChange(cluster, config)).hasMessageContaining("has no pools");
    }
}
