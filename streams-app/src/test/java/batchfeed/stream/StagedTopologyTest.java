package batchfeed.stream;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.protocol.Marker;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The stages' deadlines and markers, on a clock that the test moves. */
class StagedTopologyTest {
    private static final String INPUT =
            "inputs: [{topic: outcomes, input: json, fields: {id: ticket, label: intent}}]\n";

    @TempDir
    Path folder;

    private DrivenFeed feed;

    private void start(String yaml) {
        feed = new DrivenFeed(folder, "task: classification\nlabels: [a, b]\ninput: json\n" + yaml);
    }

    @AfterEach
    void stop() {
        feed.close();
    }

    @Test
    void aHalfExpiresOnlyOnceTheInputsAreReadAsFarAsTheyReachedAtItsDeadline() {
        start(INPUT + "join: {wait: 10m}");
        feed.post("{'id': '1', 'text': 'a'}", "{'id': '2', 'text': 'a'}");
        feed.inputLag = 1;
        feed.pass(30);
        assertThat(feed.rejects()).isEmpty();

        feed.postToInput("{'ticket': '2', 'intent': 'b'}");
        feed.pass(1);
        feed.pass(1);

        assertThat(feed.batches()).containsExactly("batch 0 [0]");
        assertThat(feed.rejects()).containsExactly("0 unmatched");
    }

    @Test
    void aLabelCorrectsOnlyWithinTheWait() {
        start("join: {wait: 10m, defaults: {label: a}}");
        feed.post("{'id': '1', 'text': 'a'}");
        feed.pass(15);
        assertThat(feed.batches()).containsExactly("batch 0 [0]");

        feed.post("{'id': '1', 'label': 'b'}");
        feed.pass(15);
        assertThat(feed.batches()).containsExactly("batch 1 [1]");

        feed.post("{'id': '1', 'label': 'a'}");
        feed.pass(15);
        assertThat(feed.batches()).isEmpty();
        assertThat(feed.rejects()).containsExactly("2 unmatched");
    }

    @Test
    void anEndWaitsForTheInputsAndHoldsBackWhatFollowsIt() {
        start(INPUT + "join:\nwindow: {max-wait: 1h}");
        feed.post("{'id': '1', 'text': 'a'}");
        feed.inputLag = 1;
        feed.mark(Marker.END);
        feed.post("{'text': 'a', 'label': 'a'}");
        feed.mark(Marker.FLUSH);
        feed.pass(2);
        assertThat(feed.output()).isEmpty();

        feed.postToInput("{'ticket': '1', 'intent': 'b'}");
        feed.pass(1);

        assertThat(feed.output())
                .containsExactly(
                        "batch 0 [0]", "next 1, ends 0", "end: next 1, ends 1", "batch 1 [2]", "next 2, ends 1");
    }

    @Test
    void dedupeForgetsAfterItsTimeAndSkipsWhatKafkaHandsOutAgain() {
        start("dedupe: {within: 10m}");
        String sentence = "{'text': 'a', 'label': 'a'}";
        feed.post(sentence, sentence);
        feed.nextOffset = 0;
        feed.post(sentence, sentence);
        feed.pass(11);
        feed.post(sentence);
        feed.pass(1);

        assertThat(feed.batches()).containsExactly("batch 0 [0]", "batch 1 [2]");
        assertThat(feed.rejects()).containsExactly("1 duplicate");
    }

    @Test
    void maxWaitClosesNoWindowUnderMinSentences() {
        start("window: {min-sentences: 2, max-wait: 1m}");
        feed.post("{'text': 'a', 'label': 'a'}", "{'text': 'a'}");
        feed.pass(10);
        assertThat(feed.output()).isEmpty();

        feed.post("{'text': 'a', 'label': 'a'}");
        feed.pass(2);
        assertThat(feed.batches()).containsExactly("batch 0 [0, 2]");

        feed.post("{'text': 'a', 'label': 'a'}");
        feed.mark(Marker.FLUSH);
        assertThat(feed.batches()).containsExactly("batch 1 [3]");
    }

    @Test
    void aShareAppliesFromItsMarkerUnlessItIsImpossibleOrAnotherFeedsOrOlderThanTheConfig() {
        start("mix: {replay: 0}\nwindow: {max-wait: 1h}");
        String sentence = "{'text': 'a', 'label': 'a'}";
        feed.post(sentence);
        feed.mark(
                Marker.MIX,
                Marker.FEED_HEADER,
                "test",
                Marker.SHARES_HEADER,
                "{\"replay\": 0.5}",
                Marker.CONFIGURED_HEADER,
                "{\"replay\": 0}");
        feed.mark(
                Marker.MIX,
                Marker.FEED_HEADER,
                "test",
                Marker.SHARES_HEADER,
                "{\"replay\": 0}",
                Marker.CONFIGURED_HEADER,
                "{\"replay\": 0.3}");
        feed.mark(Marker.MIX, Marker.FEED_HEADER, "test", Marker.SHARES_HEADER, "{\"replay\": 1}");
        feed.mark(Marker.MIX, Marker.FEED_HEADER, "other", Marker.SHARES_HEADER, "{\"replay\": 0}");
        feed.post(sentence);
        feed.mark(Marker.MIX, Marker.FEED_HEADER, "test", Marker.SHARES_HEADER, "{\"replay\": 0}");
        feed.post(sentence);
        feed.mark(Marker.FLUSH);

        assertThat(feed.batches()).containsExactly("batch 0 [0]", "batch 1 [5, 0]", "batch 2 [7]");
    }
}
