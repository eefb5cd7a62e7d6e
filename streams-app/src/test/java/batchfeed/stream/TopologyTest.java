package batchfeed.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Logs;
import batchfeed.error.UsageError;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Retry;
import batchfeed.record.Origin;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The topology's timing, on a clock that the test moves. The integration tests repeat its promises on a real broker. */
class TopologyTest {
    @TempDir
    Path folder;

    private DrivenFeed feed;

    private void start(String yaml) {
        feed = new DrivenFeed(folder, "task: masked-lm\ninput: text\n" + yaml);
    }

    @AfterEach
    void stop() {
        feed.close();
    }

    @Test
    void idleWindowClosesOnceAfterMaxWait() {
        start("window: {max-wait: 1h}");
        feed.post("a", "y");
        feed.pass(59);
        assertThat(feed.output()).isEmpty();
        feed.pass(2);
        assertThat(feed.output()).containsExactly("batch 0 [0, 1]", "next 1, ends 0");
        feed.pass(600);
        assertThat(feed.output()).isEmpty();
    }

    @Test
    void carriedRowsLeaveAfterAnotherMaxWait() {
        start("window: {max-wait: 1h, leftover: carry}");
        feed.post("a");
        feed.pass(61);
        assertThat(feed.output()).containsExactly("next 0, ends 0");
        feed.pass(58);
        assertThat(feed.output()).isEmpty();
        feed.pass(3);
        assertThat(feed.output()).containsExactly("batch 0 [0]", "next 1, ends 0");
    }

    @Test
    void markersEmitCarriedRowsAndOnlyEndsAreCounted() {
        start("window: {sentences: 1, leftover: carry}");
        feed.post("a");
        feed.mark(Marker.FLUSH);
        feed.mark(Marker.END);
        assertThat(feed.output())
                .containsExactly(
                        "next 0, ends 0", "batch 0 [0]", "next 1, ends 0", "next 1, ends 0", "end: next 1, ends 1");
    }

    @Test
    void recordsThatAreNoSentenceAreRejectedAndTheFeedGoesOn() {
        start("window: {sentences: 1}");
        feed.send(new byte[] {(byte) 0xFF}, new RecordHeaders());
        feed.send(null, new RecordHeaders());
        feed.post("a");
        assertThat(feed.output()).containsExactly("batch 0 [2]", "next 1, ends 0");
        assertThat(feed.rejects()).containsExactly("0 undecodable", "1 undecodable");
    }

    @Test
    void recordsThatComeAgainAreSkippedAndThoseAtLostOffsetsAreNot() {
        start("");
        feed.post("a", "a", "a");
        feed.nextOffset = 0;
        feed.post("a");
        feed.leaderEpoch = 1;
        String log = Logs.during(() -> feed.post("y", "y"));
        feed.mark(Marker.FLUSH);

        assertThat(feed.batches()).containsExactly("batch 0 [0, 1, 2, 1, 2]");
        assertThat(log).hasLineCount(1).contains("test.sentences lost offsets 1 to 2 of partition 0");
    }

    @Test
    void aWindowThatTheHeapCannotHoldIsRefused() {
        start("window: {max-bytes: 1GB}");

        assertThatThrownBy(() -> FeedSetup.checkHeap(feed.pipeline.config(), 512 << 20))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("window.max-bytes")
                .hasMessageContaining("-Xmx");
    }

    @Test
    void onlyTheFeedThatRejectedASentenceTakesItsRetry() {
        start("");
        for (String id : List.of("other-id", "own-id")) {
            RecordHeaders headers = new RecordHeaders();
            new Retry(id, new Origin(null, 0, 0)).addTo(headers);
            feed.send("a".getBytes(UTF_8), headers);
        }
        feed.mark(Marker.FLUSH);

        assertThat(feed.batches()).containsExactly("batch 0 [1]");
        assertThat(feed.rejects()).isEmpty();
    }

    @Test
    void anAddedLabelReachesTheOpenWindowAtItsOwnFeedsMarker() {
        feed = new DrivenFeed(folder, "task: classification\nlabels: [a]\ninput: json\nwindow: {sentences: 2}");
        feed.post("{'text': 'a', 'label': 'b'}", "{'text': 'a', 'label': 'c'}");
        feed.addedLabels.add("b");
        feed.mark(Marker.LABELS, Marker.FEED_HEADER, "another");
        assertThat(feed.pipeline.task().labels()).containsExactly("a");

        feed.mark(Marker.LABELS, Marker.FEED_HEADER, "test");
        feed.mark(Marker.FLUSH);

        assertThat(feed.batches()).containsExactly("batch 0 [0]");
        assertThat(feed.rejects()).containsExactly("1 unknown-label");
    }
}
