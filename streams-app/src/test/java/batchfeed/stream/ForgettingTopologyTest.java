package batchfeed.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.protocol.Marker;
import batchfeed.protocol.Retry;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a running feed does with forgotten sentences. */
class ForgettingTopologyTest {
    @TempDir
    Path folder;

    private DrivenFeed feed;

    private void start(String yaml) {
        feed = new DrivenFeed(folder, "task: classification\nlabels: [a, b]\ninput: json\n" + yaml);
    }

    private void post(String... ids) {
        Stream.of(ids).forEach(id -> feed.post("{'id': '" + id + "', 'text': '" + id + "', 'label': 'a'}"));
    }

    private void forgetBefore(long offset, String... ids) {
        feed.forgotten = new Forgotten.Builder()
                .names(
                        Map.of(new Forgotten.Log(null, 0), offset),
                        Stream.of(ids).map(Forgotten::digest).toList(),
                        List.of())
                .build(feed.forgotten.version() + 1);
    }

    @AfterEach
    void stop() {
        feed.close();
    }

    @Test
    void theyLeaveTheOpenWindowAndTheCarriedRowsAndUnreadOnesNeverEnter() {
        start("window: {sentences: 3, leftover: carry, max-wait: 1h}\nbatch: {max-sentences: 2}");
        post("x", "y", "c", "o");
        feed.post("{'id': 'r', 'text': 'a', 'label': 'unknown'}");
        assertThat(feed.batches()).containsExactly("batch 0 [0, 1]");
        forgetBefore(6, "c", "o", "r", "u");
        post("u", "u");
        feed.mark(Marker.FLUSH);
        assertThat(feed.batches()).containsExactly("batch 1 [6]");
        assertThat(feed.rejects()).isEmpty();
    }

    @Test
    void aHalfNeitherJoinsNorExpires() {
        start("join: {wait: 10m}");
        feed.post("{'id': '1', 'text': 'a'}", "{'id': '2', 'text': 'a'}", "{'id': '3', 'text': 'a'}");
        forgetBefore(3, "1", "2");
        feed.post("{'id': '1', 'label': 'a'}", "{'id': '3', 'label': 'a'}");
        feed.pass(15);
        assertThat(feed.batches()).containsExactly("batch 0 [4]");
        assertThat(feed.rejects()).containsExactly("3 unmatched");
    }

    @Test
    void aSentenceThatIsPostedAgainIsNoDuplicate() {
        start("join: {wait: 1h}\ndedupe: {}");
        post("x", "y");
        forgetBefore(2, "x");
        post("x", "y", "x");
        feed.mark(Marker.FLUSH);
        assertThat(feed.batches()).containsExactly("batch 0 [1, 2]");
        assertThat(feed.rejects()).containsExactly("3 duplicate", "4 duplicate");
    }

    @Test
    void theyAreNotDrawnAndLeaveTheirRoomInThePool() {
        start("mix: {replay: {share: 75%, keep: 2}}\nwindow: {max-wait: 1h}");
        post("x", "y");
        feed.mark(Marker.FLUSH);
        forgetBefore(2, "x", "y");
        post("a", "b");
        feed.mark(Marker.FLUSH);
        post("c");
        feed.mark(Marker.FLUSH);
        List<String> batches = feed.batches();
        assertThat(batches).startsWith("batch 0 [0, 1]", "batch 1 [3, 4]");
        assertThat(batches.get(2)).isIn("batch 2 [6, 3, 4]", "batch 2 [6, 4, 3]");
    }

    @Test
    void aRetryByAClientThatDoesNotKnowIsDropped() {
        start("");
        feed.post("{'id': 'x', 'text': 'a', 'label': 'unknown'}");
        feed.mark(Marker.FLUSH);
        forgetBefore(2, "x");
        RecordHeaders headers = new RecordHeaders();
        new Retry("own-id", new Origin(null, 0, 0)).addTo(headers);
        feed.send("{\"id\": \"x\", \"text\": \"a\", \"label\": \"a\"}".getBytes(UTF_8), headers);
        post("y");
        feed.mark(Marker.FLUSH);
        assertThat(feed.batches()).containsExactly("batch 0 [3]");
    }
}
