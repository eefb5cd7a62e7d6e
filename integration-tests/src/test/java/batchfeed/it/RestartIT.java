package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import batchfeed.admin.FeedReset;
import batchfeed.admin.FeedTopics;
import batchfeed.batching.Pipeline;
import batchfeed.error.UsageError;
import batchfeed.meta.FeedDescription;
import batchfeed.protocol.Marker;
import batchfeed.record.Sentence;
import batchfeed.status.FeedStatus;
import batchfeed.status.StatusReport;
import batchfeed.stream.RunningFeed;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Feeds that run inside the tests' JVM, and are started again with another config or after their retention. */
class RestartIT {
    private static final String CLASSIFY = "task: classification\nlabels: [a, b]\n";

    @Test
    void aChangeInWhatBatchesMeanIsRefusedOnceTheFeedHoldsData() {
        TestFeed feed = new TestFeed("changed", "task: masked-lm");
        start(feed).close();
        feed.configure(CLASSIFY);
        runEpoch(feed, 1);

        assertRefused(
                feed, "task: masked-lm", "task was classification and is masked-lm now, but the feed holds 1 batch");
        assertRefused(feed, CLASSIFY + "mode: eval", "mode was train");
        assertRefused(feed, CLASSIFY + "problem: multi-label", "problem was single-label and is multi-label now");

        feed.configure("task: causal-lm");
        FeedReset.plan(feed.cluster(), feed.config(), true).carryOut();
        runEpoch(feed, 2);
        assertRefused(feed, "task: causal-lm\nbatch: {pack: true}", "batch.pack was false");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a | task: masked-lm           | task: causal-lm | task was masked-lm
            b | task: causal-lm           | task: masked-lm | task was causal-lm
            c | task: causal-lm           | task: seq2seq   | task was causal-lm
            d | objective: lm             | ''              | objective was lm and is seq2seq now
            e | ''                        | objective: lm   | objective was seq2seq and is lm now
            f | mode: inference;objective: lm | mode: inference | objective was lm
            g | task: classification;problem: regression;require: [label] | task: classification;labels: [a] | problem was regression
            """)
    void aChangeOfKindIsRefusedInEitherDirection(String name, String before, String after, String reason) {
        TestFeed feed = new TestFeed("kind-" + name, "");
        feed.write("words.txt", "a\n");
        UnaryOperator<String> keys = some -> some.replace(';', '\n')
                + (some.contains("task")
                        ? ""
                        : "\ntask: translation\nvocabularies: {source: words.txt, target: words.txt}");
        feed.configure(keys.apply(before));
        FeedTopics.provision(feed.cluster(), feed.config(), "encoding", List.of(), "fingerprint");
        try (RawProducer producer = new RawProducer(feed)) {
            producer.sentences(List.of("unread")).flush();
        }
        assertRefused(feed, keys.apply(after), reason);
    }

    @ParameterizedTest
    @CsvSource({"pooled,mix: {general: 30%}", "halved,'join: {wait: 1h}\nrequire: [target]'"})
    void sentencesThatOnlyAStageHoldsCountAsData(String name, String stage) {
        TestFeed feed = new TestFeed(name, "task: causal-lm\n" + stage);
        try (RunningFeed running =
                        RunningFeed.start(Pipeline.load(feed.config()), feed.cluster(), false, Workspace.folder(name));
                RawProducer producer = new RawProducer(feed)) {
            producer.sentence(
                            Sentence.builder()
                                    .id("a")
                                    .text("a lamp")
                                    .source("general")
                                    .build(),
                            null)
                    .marker(Marker.END)
                    .flush();
            assertThat(feed.batchesUntilEnd(1)).isEmpty();
            assertThat(running.failure()).isNotDone();
        }
        assertRefused(feed, "task: masked-lm", "the feed holds sentences");
    }

    @Test
    void atLeastOnceIsNamedAtStartAndItsCrashRepeatsNoBatch() {
        TestFeed feed = new TestFeed("weakened", """
                task: masked-lm
                window: {sentences: 2, max-wait: 1h}
                kafka: {processing.guarantee: at_least_once, commit.interval.ms: 3600000}
                """);
        try (Child run = feed.run();
                RawProducer producer = new RawProducer(feed)) {
            producer.sentences(List.of("a", "b")).flush();
            feed.batchesHolding(2);
            assertThat(run.err()).contains("processing.guarantee under 'kafka:' voids a guarantee");
            run.kill();
        }
        assertThatThrownBy(() -> start(feed).close())
                .hasMessageContainingAll("counted 0 batches and published 1", "batchfeed reset --keep-sentences");
    }

    @Test
    void aChangeInHowRecordsAreReadIsRefusedWhileSomeAreUnread() {
        TestFeed feed = new TestFeed("reread", CLASSIFY);
        start(feed).close();
        try (RawProducer producer = new RawProducer(feed)) {
            producer.sentences(List.of("unread")).flush();
        }
        assertRefused(
                feed,
                CLASSIFY + "input: json",
                "input was avro and is json now, but the feed has yet to read 1 record");
        assertRefused(feed, CLASSIFY + "fields: {text: body}", "fields was");

        feed.configure(CLASSIFY);
        runEpoch(feed, 1);
        feed.configure(CLASSIFY + "input: json");
        start(feed).close();
        assertThat(FeedDescription.read(feed.cluster(), feed.config()).input()).isEqualTo("json");
    }

    @Test
    void retentionDeletesATrickleAndStatusTellsWhatATrainerLost() {
        TestFeed feed = new TestFeed("trickle", TestFeed.PLAIN + "topics: {retention: 4s, batch-partitions: 2}");
        try (RunningFeed running = start(feed);
                RawProducer producer = new RawProducer(feed);
                Admin admin = feed.cluster().admin()) {
            running.running().join();
            OffsetAndMetadata report = new OffsetAndMetadata(Instant.now().getEpochSecond() - 600, "1");
            feed.cluster()
                    .await(
                            admin.alterConsumerGroupOffsets(
                                            "trickle.trainer.slow",
                                            Map.of(new TopicPartition("trickle.batches", 0), report))
                                    .all(),
                            "report");
            await().atMost(Child.PATIENCE).until(() -> {
                producer.sentences(List.of("drop")).marker(Marker.FLUSH).flush();
                return status(feed).oldestBatch() > 1;
            });
            await().atMost(Child.PATIENCE)
                    .until(() -> status(feed), status -> status.oldestBatch() == status.batches());
        }
        FeedStatus status = status(feed);
        assertThat(status.batches()).isGreaterThan(1);
        assertThat(status.trainers().get(0).lost()).isEqualTo(status.batches() - 1);
        assertThat(status.problems()).isEmpty();
        assertThat(String.join("\n", new StatusReport(status).toLines()))
                .contains("deleted them all", "behind, of which retention has deleted", "silent for 1");
        start(feed).close();
    }

    private static void assertRefused(TestFeed feed, String keys, String reason) {
        feed.configure(keys);
        assertThatThrownBy(() -> start(feed).close())
                .isInstanceOf(UsageError.class)
                .hasMessageContainingAll(reason, "batchfeed reset");
    }

    private static void runEpoch(TestFeed feed, int end) {
        try (RunningFeed running = start(feed);
                RawProducer producer = new RawProducer(feed)) {
            producer.sentence(Sentence.builder().text("a lamp").label("a").build(), null)
                    .marker(Marker.END)
                    .flush();
            assertThat(feed.batchesUntilEnd(end)).hasSize(end);
            assertThat(running.failure()).isNotDone();
        }
    }

    private static FeedStatus status(TestFeed feed) {
        return FeedStatus.read(feed.cluster(), feed.config());
    }

    private static RunningFeed start(TestFeed feed) {
        return RunningFeed.start(Pipeline.load(feed.config()), feed.cluster(), false);
    }
}
