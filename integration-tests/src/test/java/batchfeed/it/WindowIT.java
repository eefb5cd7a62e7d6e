package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Marker;
import batchfeed.record.Batch;
import batchfeed.record.Sentence;
import batchfeed.status.FeedStatus;
import batchfeed.stream.OpenWindows;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;

class WindowIT {
    private static final String UNLABELLED = "task: classification\nmode: inference\n";
    private static final String NEVER_IDLE = UNLABELLED + "window: {max-wait: 1h}\n";
    private static final List<String> THREE = List.of("a", "b", "c");

    @Test
    void anIdleWindowClosesOnceWhateverItsTimestamps() {
        TestFeed feed = new TestFeed("idle", UNLABELLED + "window: {max-wait: 1s}\ntopics: {sentences: stamped}");
        // Our own topic would replace the producer's timestamps.
        createTopic(
                feed,
                new NewTopic("stamped", 1, (short) 1)
                        .configs(Map.of("message.timestamp.after.max.ms", "" + Long.MAX_VALUE)));
        try (Child run = feed.run();
                RawProducer producer = new RawProducer(feed)) {
            for (int days : List.of(0, -365, 365)) {
                producer.sentence(
                        Sentence.builder().id("day " + days).text("a lamp").build(),
                        Instant.now().plus(Duration.ofDays(days)).toEpochMilli());
            }
            producer.flush();
            assertThat(TestFeed.ids(feed.batchesHolding(3))).containsExactly("day 0", "day -365", "day 365");
            Rig.pass(Duration.ofMillis(1500));
            producer.marker(Marker.END).flush();
            assertThat(feed.batchesUntilEnd(1)).hasSize(1);
            assertThat(run.stop()).isZero();
        }
    }

    @Test
    void aWindowThatWasOpenAtAKillClosesOnceAfterTheRestart() {
        TestFeed feed = new TestFeed("killed", NEVER_IDLE);
        try (Child run = feed.run();
                RawProducer producer = new RawProducer(feed)) {
            producer.sentences(THREE).flush();
            awaitOpenWindow(feed, run);
            run.kill();
            feed.configure(TestFeed.PLAIN);
            Instant restart = Instant.now();
            try (Child again = feed.command("run")) {
                assertThat(TestFeed.ids(feed.batchesHolding(3))).isEqualTo(THREE);
                System.out.println("run: first batch "
                        + Duration.between(restart, Instant.now()).toMillis() + " ms after the restart");
                producer.sentences(List.of("d")).marker(Marker.END).flush();
                assertThat(TestFeed.ids(feed.batchesUntilEnd(1))).containsExactly("a", "b", "c", "d");
                assertThat(again.stop()).isZero();
            }
        }
    }

    /** Such an instance has consumed nothing, so its commit has no offsets of its own accord, and only offsets get fenced. */
    @Test
    void anInstanceThatSleptThroughItsInheritedWindowCannotCloseItAgain() {
        // On a busy machine the window can fall due before the pause, which shows nothing.
        assertThat(Stream.of(8, 32, 128).anyMatch(seconds -> sleepsThroughItsWindow(Duration.ofSeconds(seconds))))
                .as("the sleeper was paused while its window was open")
                .isTrue();
    }

    private static boolean sleepsThroughItsWindow(Duration maxWait) {
        TestFeed feed = new TestFeed("sleeper" + maxWait.toSeconds(), NEVER_IDLE);
        int port = Workspace.freePort();
        try (Child first = feed.run();
                RawProducer producer = new RawProducer(feed)) {
            feed.configure(
                    UNLABELLED + "window: {max-wait: " + maxWait.toSeconds() + "s}\nkafka: {session.timeout.ms: 3000}");
            try (Child sleeper = feed.command("run", "--metrics-port", port).awaitReady()) {
                producer.sentences(THREE).flush();
                awaitOpenWindow(feed, first);
                Instant due = Instant.now().plus(maxWait);
                assertThat(first.stop()).isZero();
                sleeper.awaitWhileAlive(() -> Http.get(port, "/metrics").metric("window_age") > 0
                        || !feed.batchesSoFar().isEmpty());
                sleeper.pause();
                if (!feed.batchesSoFar().isEmpty()) {
                    return false;
                }
                feed.configure(TestFeed.PLAIN);
                try (Child heir = feed.run()) {
                    feed.batchesHolding(3);
                    Rig.pass(Duration.between(Instant.now(), due));
                    sleeper.resume();
                    heir.awaitWhileAlive(
                            () -> FeedStatus.read(feed.cluster(), feed.config()).copies() == 2);
                    producer.marker(Marker.END).flush();
                    feed.batchesUntilEnd(1);
                    assertThat(batchRecords(feed)).isEqualTo(1);
                    return true;
                }
            }
        }
    }

    @Test
    void batchesTooLargeForKafkaAreMadeSmallerWithAWarning() {
        TestFeed feed = new TestFeed("bulky", """
                task: tagging
                mode: inference
                tensors: [input_ids, mean_pooling]
                batch: {max-tokens: 65536}
                topics: {sentence-partitions: 2}
                """);
        try (Child run = feed.run();
                RawProducer producer = new RawProducer(feed)) {
            List<String> ids = RawProducer.ids("long", 64);
            ids.forEach(id -> producer.sentence(
                    Sentence.builder()
                            .id(id)
                            .words(Collections.nCopies(510, "a"))
                            .build(),
                    null));
            producer.marker(Marker.END).flush();
            List<Batch> batches = feed.batchesUntilEnd(1);
            assertThat(TestFeed.ids(batches)).containsExactlyInAnyOrderElementsOf(ids);
            assertThat(batches).hasSizeGreaterThan(8);
            assertThat(run.err()).contains("max-bytes");
        }
    }

    static void createTopic(TestFeed feed, NewTopic topic) {
        try (Admin admin = feed.cluster().admin()) {
            feed.cluster().await(admin.createTopics(List.of(topic)).all(), "create a topic");
        }
    }

    static void awaitOpenWindow(TestFeed feed, Child run) {
        run.awaitWhileAlive(
                () -> !OpenWindows.read(feed.cluster(), feed.config()).isEmpty());
    }

    // FeedReader would pass over a batch whose number it has had.
    private static int batchRecords(TestFeed feed) {
        AtomicInteger count = new AtomicInteger();
        try (TopicScan scan = new TopicScan(feed.cluster())) {
            scan.all(feed.config().topics().batches(), record -> count.addAndGet(record.value() == null ? 0 : 1));
        }
        return count.get();
    }
}
