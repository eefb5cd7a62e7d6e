package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.protocol.Marker;
import batchfeed.record.Batch;
import batchfeed.record.Sentence;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

class OperationIT {
    private static final ObjectMapper JSON = new ObjectMapper();

    @Test
    void metricsAndStatusTellWhatTheFeedDid() throws IOException {
        TestFeed feed = new TestFeed(
                "watched", "task: classification\nmode: inference\nmax-length: 16\nwindow: {max-wait: 1h}");
        int port = Workspace.freePort();
        try (Child run = feed.command("run", "--metrics-port", port).awaitReady();
                RawProducer producer = new RawProducer(feed)) {
            producer.sentences(List.of("a", "b"))
                    .sentence(Sentence.builder().text("a ".repeat(99)).build(), null)
                    .value(new byte[1]);
            producer.marker(Marker.END).sentences(List.of("waiting")).flush();
            feed.batchesUntilEnd(1);
            WindowIT.awaitOpenWindow(feed, run);

            Http metrics = Http.get(port, "/metrics");
            assertThat(metrics.metric("sentences_total")).isEqualTo(3);
            assertThat(metrics.metric("batches_total")).isEqualTo(1);
            assertThat(metrics.metric("truncated_total")).isEqualTo(1);
            assertThat(metrics.metric("rejected_total.*undecodable")).isEqualTo(1);
            assertThat(metrics.metric("padding_tokens_total") + metrics.metric("real_tokens_total"))
                    .isEqualTo(3 * 16);
            assertThat(metrics.metric("window_age_seconds")).isPositive();
            assertThat(metrics.metric("lag_records")).isZero();
            assertThat(Http.get(port, "/health/live").status()).isEqualTo(200);
            healthcheck(port).succeeds();

            try (Admin admin = feed.cluster().admin()) {
                Map<TopicPartition, OffsetAndMetadata> position =
                        Map.of(new TopicPartition("watched.batches", 0), new OffsetAndMetadata(0, "0\0"));
                feed.cluster()
                        .await(
                                admin.alterConsumerGroupOffsets("watched.trainer.bert", position)
                                        .all(),
                                "report a position");
            }
            JsonNode status =
                    JSON.readTree(feed.command("status", "--json").succeeds().out());
            assertThat(Stream.of(
                                    "/copies",
                                    "/backend",
                                    "/lag",
                                    "/batches",
                                    "/ends",
                                    "/open_windows/0/sentences",
                                    "/rejected/by_code/undecodable",
                                    "/recent/sentences",
                                    "/recent/truncated",
                                    "/last_minute/batches",
                                    "/trainers/0/name",
                                    "/trainers/0/behind")
                            .map(path -> status.at(path).asText()))
                    .containsExactly("1", "cpu", "0", "1", "1", "1", "1", "3", "1", "1", "bert", "1");

            assertThat(run.stop()).isZero();
            healthcheck(port).exitsWith(1);
            producer.sentences(List.of("late", "later")).flush();
            assertThat(feed.command("status").succeeds().out())
                    .contains("not running", "2 records", "undecodable", "bert")
                    .doesNotContain("PROBLEM");
            assertThat(run.err()).contains("rejected 1 record (1 undecodable)");
            assertThat(run.err().contains("CUDA")).isEqualTo(Files.exists(Path.of("/dev/nvidiactl")));
        }
    }

    @Test
    void restartsKeepTheFingerprintOnlyWhileIdsKeepTheirMeaningAndResetStartsOver() {
        TestFeed feed = new TestFeed("upgraded", "task: classification\nlabels: [a, b]");
        String first = fingerprintOfNextEpoch(feed, 1);
        feed.configure("task: classification\nlabels: [a, b, c]\nbatch: {max-tokens: 512}");
        assertThat(fingerprintOfNextEpoch(feed, 2)).isEqualTo(first);
        feed.configure("task: classification\nlabels: [b, a, c]");
        assertThat(fingerprintOfNextEpoch(feed, 3)).isNotEqualTo(first);

        feed.configure("task: classification\nlabels: [b, a, c]\ntopics: {batch-partitions: 2}");
        assertThat(feed.command("run").exitsWith(2).err()).hasLineCount(1).contains("topics.batch-partitions is 2");
        assertThat(feed.command("reset").typing("").exitsWith(2).err()).contains("upgraded.batches", "--yes");
        assertThat(feed.command("reset").typing("y\n").exitsWith(1).err()).contains("nothing was deleted");
        assertThat(feed.batchesSoFar()).hasSize(3);

        assertThat(feed.command("reset", "--keep-sentences")
                        .typing("upgraded\n")
                        .succeeds()
                        .out())
                .contains("kept upgraded.sentences");
        try (Child run = feed.run()) {
            List<Batch> again = feed.batchesUntilEnd(3);
            assertThat(again)
                    .hasSize(3)
                    .allMatch(batch -> batch.fingerprint().equals(again.get(0).fingerprint()));
            assertThat(feed.command("reset", "--yes").exitsWith(1).err()).contains("is running");
            assertThat(run.stop()).isZero();
        }
        feed.command("reset", "--yes").succeeds();
        try (Admin admin = feed.cluster().admin()) {
            assertThat(feed.cluster().await(admin.listTopics().names(), "list topics"))
                    .noneMatch(topic -> topic.startsWith("upgraded."));
        }
    }

    @Test
    void aFeedWhoseBatchTopicRefusesItsBatchesExitsAndSaysWhy() {
        TestFeed feed = new TestFeed("doomed", TestFeed.PLAIN);
        try (Child run = feed.run();
                RawProducer producer = new RawProducer(feed);
                Admin admin = feed.cluster().admin()) {
            AlterConfigOp tiny =
                    new AlterConfigOp(new ConfigEntry("max.message.bytes", "100"), AlterConfigOp.OpType.SET);
            feed.cluster()
                    .await(
                            admin.incrementalAlterConfigs(Map.of(
                                            new ConfigResource(ConfigResource.Type.TOPIC, "doomed.batches"),
                                            List.of(tiny)))
                                    .all(),
                            "lower the limit");
            producer.sentences(List.of("a", "b")).flush();
            assertThat(run.exitsWith(1).err())
                    .contains("cannot run the feed", "larger than")
                    .doesNotContain("Exception");
        }
    }

    @Test
    void aRestoreThatWaitsBehindAHangingTransactionIsAStall() {
        TestFeed feed = new TestFeed("blocked", TestFeed.PLAIN + "\nkafka: {max.poll.interval.ms: 6000}");
        try (Child run = feed.run()) {
            assertThat(run.stop()).isZero();
        }
        Map<String, Object> settings = feed.cluster().clientSettings();
        settings.putAll(Map.of("transactional.id", "hanging", "transaction.timeout.ms", 600_000));
        try (KafkaProducer<String, String> producer =
                new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            producer.beginTransaction();
            var unused = producer.send(new ProducerRecord<>("blocked.batchfeed-window-changelog", "key", "value"));
            producer.flush();
            try (Child run = feed.command("run")) {
                assertThat(run.exitsWith(1).err()).contains("no progress for 6 s");
            }
        }
    }

    private static String fingerprintOfNextEpoch(TestFeed feed, int epoch) {
        try (Child run = feed.run();
                RawProducer producer = new RawProducer(feed)) {
            producer.sentence(Sentence.builder().text("a lamp").label("a").build(), null)
                    .marker(Marker.END)
                    .flush();
            List<Batch> batches = feed.batchesUntilEnd(epoch);
            assertThat(batches).hasSize(epoch);
            assertThat(run.stop()).isZero();
            return batches.get(epoch - 1).fingerprint();
        }
    }

    private static Child healthcheck(int port) {
        return new Child(
                "healthcheck",
                new ProcessBuilder(Workspace.ROOT.resolve("docker/healthcheck").toString(), String.valueOf(port)));
    }
}
