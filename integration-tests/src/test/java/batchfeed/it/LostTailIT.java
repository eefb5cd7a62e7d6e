package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import batchfeed.admin.FeedReset;
import batchfeed.batching.Pipeline;
import batchfeed.local.LocalStack;
import batchfeed.post.LabelChange;
import batchfeed.protocol.Marker;
import batchfeed.record.Sentence;
import batchfeed.status.FeedStatus;
import batchfeed.stream.RunningFeed;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each feed here loses the tail of another log. They share one broker, and one restart of it. */
class LostTailIT {
    private static final Path DATA = Workspace.folder("lost-tails");
    private static final int PORT = Workspace.freePort();
    private static final int REGISTRY_PORT = Workspace.freePort();
    private static final Endpoints ENDPOINTS =
            new Endpoints(Workspace.HOST + ":" + PORT, "http://" + Workspace.HOST + ":" + REGISTRY_PORT);
    private static final String KEYS =
            "task: classification\nmode: inference\nwindow: {sentences: 100, max-wait: 1h}\n";
    private static final String WINDOWS = "batchfeed-window-changelog";
    private static final String SEQUENCE = "batchfeed-sequence-changelog";
    private static final String REPARTITION = "batchfeed-unnumbered-repartition";
    private static final Map<String, TestFeed> FEEDS = new ConcurrentHashMap<>();

    private static LocalStack stack;
    private static RunningFeed throughout;

    @BeforeAll
    static void loseTails() throws IOException {
        stack = LocalStack.start(DATA, PORT, REGISTRY_PORT);
        Stream.of(
                        "short",
                        "regrown",
                        "posted",
                        "batches",
                        "rejected",
                        "windows",
                        "sequence",
                        "repartition",
                        "marker",
                        "unnoted",
                        "running",
                        "whole")
                .map(name -> CompletableFuture.runAsync(() -> fill(name), task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
        fillWithAnAddedLabel();
        try (Admin admin = FEEDS.get("unnoted").cluster().admin()) {
            FEEDS.get("unnoted")
                    .cluster()
                    .await(
                            admin.deleteConsumerGroups(List.of("unnoted.batchfeed"))
                                    .all(),
                            "forget the notes");
        }
        stack.close();
        log("short", "sentences").cut(100);
        log("regrown", "sentences").cut(100);
        log("posted", "sentences").cutLastMarker();
        log("batches", "batches").cut(3);
        log("rejected", "rejected").cut(1);
        log("windows", WINDOWS).cut(1);
        log("sequence", SEQUENCE).cut(1);
        log("repartition", REPARTITION).cut(1);
        log("marker", WINDOWS).cutLastMarker();
        log("unnoted", SEQUENCE).cut(2);
        log("running", "batches").cut(3);
        log("labelled", "meta").cut(1);
        stack = LocalStack.start(DATA, PORT, REGISTRY_PORT);
    }

    @AfterAll
    static void stop() {
        throughout.close();
        stack.close();
    }

    @ParameterizedTest
    @CsvSource({"short,false", "regrown,true", "posted,true", "whole,false"})
    void whatIsPostedAfterTheSentencesLostTheirTailIsAllBatched(String name, boolean beforeTheStart) {
        TestFeed feed = FEEDS.get(name);
        List<String> later = RawProducer.ids("later", 450);
        if (beforeTheStart) {
            post(feed, later);
        }
        try (RunningFeed running = start(feed)) {
            running.running()
                    .orTimeout(Child.PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .join();
            if (!beforeTheStart) {
                post(feed, later);
            }
            assertThat(TestFeed.ids(feed.batchesUntilEnd(3)))
                    .hasSize(300 + 450)
                    .containsAll(later)
                    .doesNotHaveDuplicates();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "batches,batches",
        "rejected,rejected",
        "windows," + WINDOWS,
        "sequence," + SEQUENCE,
        "repartition," + REPARTITION,
        "marker," + WINDOWS,
        "unnoted," + SEQUENCE
    })
    void aFeedWhoseOwnLogLostItsTailIsRefusedAndShownAsDamaged(String name, String log) {
        TestFeed feed = FEEDS.get(name);
        assertThatThrownBy(() -> start(feed).close())
                .hasMessageContainingAll(name + "." + log + " has lost", "batchfeed reset --keep-sentences");
        assertThat(FeedStatus.read(feed.cluster(), feed.config()).problems())
                .singleElement()
                .asString()
                .contains(log + " has lost");
    }

    @Test
    void aFeedThatRanThroughTheLossCommitsNothingMoreAndWorksAfterTheReset() {
        TestFeed feed = FEEDS.get("running");
        List<String> kept = TestFeed.ids(feed.batchesSoFar());
        post(feed, RawProducer.ids("later", 450));
        assertThat(throughout
                        .failure()
                        .orTimeout(Child.PATIENCE.toSeconds(), TimeUnit.SECONDS)
                        .join())
                .rootCause()
                .hasMessageContaining("running.batches has lost");
        throughout.close();
        assertThat(TestFeed.ids(feed.batchesSoFar())).isEqualTo(kept);
        assertThatThrownBy(() -> start(feed).close()).hasMessageContaining("running.batches has lost");

        await().atMost(Child.PATIENCE)
                .ignoreExceptions()
                .untilAsserted(() ->
                        FeedReset.plan(feed.cluster(), feed.config(), true).carryOut());
        try (RunningFeed again = start(feed)) {
            assertThat(TestFeed.ids(feed.batchesUntilEnd(3))).hasSize(300 + 450).doesNotHaveDuplicates();
            assertThat(again.failure()).isNotDone();
        }
    }

    @Test
    void aFeedThatLostAnAddedLabelIsRefusedUntilItIsAddedAgain() {
        TestFeed feed = FEEDS.get("labelled");
        assertThatThrownBy(() -> start(feed).close())
                .hasMessageContainingAll("labelled.meta has lost", "with 2 labels", "batchfeed labels --add");

        new LabelChange(feed.cluster(), feed.config()).add(List.of("b"), notice -> {});
        try (RunningFeed again = start(feed)) {
            postLabelled(feed);
            assertThat(feed.batchesUntilEnd(2))
                    .extracting(batch -> batch.tensor("labels").orElseThrow().integerAt(0))
                    .containsExactly(1L, 1L);
            assertThat(again.failure()).isNotDone();
        }
    }

    private static void fillWithAnAddedLabel() {
        TestFeed feed = new TestFeed("labelled", "task: classification\nlabels: [a]", ENDPOINTS);
        FEEDS.put("labelled", feed);
        try (RunningFeed running = start(feed)) {
            new LabelChange(feed.cluster(), feed.config()).add(List.of("b"), notice -> {});
            postLabelled(feed);
            assertThat(feed.batchesUntilEnd(1)).hasSize(1);
            assertThat(running.failure()).isNotDone();
        }
    }

    private static void postLabelled(TestFeed feed) {
        try (RawProducer producer = new RawProducer(feed)) {
            producer.sentence(Sentence.builder().text("a lamp").label("b").build(), null)
                    .marker(Marker.END)
                    .flush();
        }
    }

    /** Two epochs of 150 sentences and a reject. */
    private static void fill(String name) {
        // Kafka Streams would purge what the test means to cut.
        TestFeed feed = new TestFeed(
                name,
                KEYS
                        + (name.equals("repartition")
                                ? "topics: {sentence-partitions: 2}\nkafka: {repartition.purge.interval.ms: 9000000000000}"
                                : ""),
                ENDPOINTS);
        FEEDS.put(name, feed);
        RunningFeed running = start(feed);
        for (int epoch = 1; epoch <= 2; epoch++) {
            try (RawProducer producer = new RawProducer(feed, name.equals("posted"))) {
                producer.value(new byte[1])
                        .sentences(RawProducer.ids(epoch + "-", 150))
                        .marker(Marker.END)
                        .flush();
            }
            feed.batchesUntilEnd(epoch);
        }
        if (name.equals("running")) {
            throughout = running;
        } else {
            running.close();
        }
    }

    private static void post(TestFeed feed, List<String> ids) {
        try (RawProducer producer = new RawProducer(feed)) {
            producer.sentences(ids).marker(Marker.END).flush();
        }
    }

    private static RunningFeed start(TestFeed feed) {
        return RunningFeed.start(Pipeline.load(feed.config()), feed.cluster(), false);
    }

    private static LogFiles log(String feed, String topic) {
        return new LogFiles(DATA.resolve("kafka"), feed + "." + topic, 0);
    }
}
