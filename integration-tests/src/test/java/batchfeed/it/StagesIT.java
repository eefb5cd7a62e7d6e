package batchfeed.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import batchfeed.protocol.Marker;
import batchfeed.record.Batch;
import batchfeed.status.FeedStatus;
import batchfeed.stream.OpenWindows;
import batchfeed.stream.StageStatus;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** The stages on a real broker: turned on and off for a feed that has data, on several partitions. */
class StagesIT {
    private static final String BASE = """
        task: classification
        labels: [red, green]
        input: json
        window: {sentences: 6, max-wait: 1h, leftover: carry}
        batch: {max-sentences: 4}
        topics: {sentence-partitions: 3}
        """;
    private static final String STAGES = """
        inputs: [{topic: outcomes, input: json, fields: {id: ticket, label: colour}}]
        join: {wait: 1h}
        holdout: [test.txt]
        dedupe: {match: normalized}
        mix: {replay: 30%}
        """;

    private final TestFeed feed = new TestFeed("staged", BASE);
    private final Map<String, String> environment = Map.of(
            "BATCHFEED_STATE",
            Workspace.folder("staged-state").toString(),
            "BATCHFEED_JAVA_OPTS",
            Batchfeed.JAVA_OPTIONS
                    + " -Dorg.slf4j.simpleLogger.log.org.apache.kafka.streams.processor.internals.StoreChangelogReader=info");

    @Test
    void stagesAreTurnedOnAndOffWithoutLosingASentenceOrAnEnd() {
        WindowIT.createTopic(feed, new NewTopic("outcomes", 2, (short) 1));
        try (KafkaProducer<byte[], byte[]> producer = feed.cluster().producer(Map.of(), Map.of())) {
            try (Child run = start()) {
                // Only the first partition has had its end when the stages take over.
                end(producer, 0);
                IntStream.range(0, 25)
                        .forEach(
                                i -> post(producer, i % 3, "{'id': 'old" + i + "', 'text': 'a lamp', 'label': 'red'}"));
                post(producer, 0, "{'id': 'exam', 'text': 'The exam', 'label': 'red'}");
                awaitTaken(run);
                assertThat(run.stop()).isZero();
            }
            assertThat(OpenWindows.read(feed.cluster(), feed.config())).hasSize(3);
            forgetOffsets();

            feed.write("test.txt", "the exam\n");
            feed.configure(BASE + STAGES);
            try (Child run = start()) {
                end(producer, 1);
                end(producer, 2);
                assertThat(freshIds(feed.batchesUntilEnd(1)))
                        .containsExactlyInAnyOrderElementsOf(RawProducer.ids("old", 25));

                send(producer, new ProducerRecord<>("outcomes", 0, null, json("{'ticket': 'new0', 'text': 'lamp 0'}")));
                IntStream.range(1, 42)
                        .forEach(i -> post(producer, i % 3, "{'id': 'new" + i + "', 'text': 'lamp " + i + "'}"));
                run.awaitWhileAlive(
                        () -> StageStatus.read(feed.cluster(), feed.config()).waiting() == 42);
                assertThat(run.stop()).isZero();
            }

            remakeOutcomesUnderAnOldPosition();
            // A transaction's mark is the input's last offset, which the end must not wait for.
            try (KafkaProducer<byte[], byte[]> labeller =
                    feed.cluster().producer(Map.of(), Map.of("transactional.id", "labeller"))) {
                labeller.initTransactions();
                labeller.beginTransaction();
                IntStream.range(0, 40)
                        .forEach(i -> send(
                                labeller,
                                new ProducerRecord<>(
                                        "outcomes",
                                        i % 2,
                                        null,
                                        json("{'ticket': 'new" + i + "', 'colour': 'green'}"))));
                labeller.commitTransaction();
            }
            post(producer, 1, "{'text': 'Alone!', 'label': 'red', 'id': 'first'}");
            post(producer, 1, "{'text': 'alone', 'label': 'red', 'id': 'second'}");
            IntStream.range(0, 3).forEach(partition -> end(producer, partition));
            try (Child run = start()) {
                List<Batch> batches = feed.batchesUntilEnd(2);
                assertThat(freshIds(batches))
                        .hasSize(25 + 40 + 1)
                        .doesNotHaveDuplicates()
                        .containsAll(RawProducer.ids("new", 40))
                        .contains("first");
                assertThat(batches)
                        .anyMatch(batch -> batch.drawn().contains(true))
                        .anyMatch(batch -> batch.inputs().contains("outcomes"));
                assertThat(StageStatus.read(feed.cluster(), feed.config()).pools())
                        .singleElement()
                        .extracting(StageStatus.PoolStatus::size)
                        .isEqualTo((25L - 3 * 6) + 40 + 1);
                FeedStatus status = FeedStatus.read(feed.cluster(), feed.config());
                assertThat(status.waiting()).isEqualTo(2);
                assertThat(status.toJson().at("/mix/replay/asked").asDouble()).isEqualTo(0.3);
                assertThat(status.mix().get("replay").achieved()).isPositive();
                assertThat(run.err())
                        .contains("intake-changelog-0 to store intake with a total number of 0 records")
                        .contains("outcomes was deleted and ");
                assertThat(run.stop()).isZero();
            }

            feed.configure(BASE);
            try (Child run = start()) {
                run.awaitWhileAlive(() -> feed.rejectedSoFar().size() >= 4);
                post(producer, 2, "{'text': 'alone', 'label': 'red', 'id': 'last'}");
                IntStream.range(0, 3).forEach(partition -> end(producer, partition));
                assertThat(freshIds(feed.batchesUntilEnd(3))).hasSize(67).contains("last");
                assertThat(feed.rejectedSoFar())
                        .map(reject -> reject.sentence().id() + " " + reject.code())
                        .containsExactlyInAnyOrder(
                                "exam held-out", "second duplicate", "new40 unmatched", "new41 unmatched");
            }
        }
    }

    private Child start() {
        return feed.command(environment, "run").awaitReady();
    }

    private void awaitTaken(Child run) {
        run.awaitWhileAlive(() -> FeedStatus.read(feed.cluster(), feed.config()).lag() == 0);
    }

    private void forgetOffsets() {
        try (Admin admin = feed.cluster().admin()) {
            await().atMost(Child.PATIENCE)
                    .ignoreExceptions()
                    .untilAsserted(() -> admin.deleteConsumerGroups(List.of("staged.batchfeed"))
                            .all()
                            .get());
        }
    }

    private void remakeOutcomesUnderAnOldPosition() {
        try (Admin admin = feed.cluster().admin()) {
            feed.cluster().await(admin.deleteTopics(List.of("outcomes")).all(), "delete a topic");
            WindowIT.createTopic(feed, new NewTopic("outcomes", 2, (short) 1));
            Map<TopicPartition, OffsetAndMetadata> old =
                    Map.of(new TopicPartition("outcomes", 0), new OffsetAndMetadata(1));
            await().atMost(Child.PATIENCE)
                    .ignoreExceptions()
                    .untilAsserted(() -> admin.alterConsumerGroupOffsets("staged.batchfeed", old)
                            .all()
                            .get());
        }
    }

    private static List<String> freshIds(List<Batch> batches) {
        return batches.stream()
                .flatMap(batch -> IntStream.range(0, batch.rows())
                        .filter(row -> !batch.drawn().get(row))
                        .mapToObj(batch.ids()::get))
                .toList();
    }

    private void post(KafkaProducer<byte[], byte[]> producer, int partition, String json) {
        send(producer, new ProducerRecord<>("staged.sentences", partition, null, json(json)));
    }

    private void end(KafkaProducer<byte[], byte[]> producer, int partition) {
        ProducerRecord<byte[], byte[]> marker = new ProducerRecord<>("staged.sentences", partition, null, null);
        Marker.END.addTo(marker.headers());
        send(producer, marker);
    }

    private void send(KafkaProducer<byte[], byte[]> producer, ProducerRecord<byte[], byte[]> record) {
        feed.cluster().await(producer.send(record), "post");
    }

    private static byte[] json(String text) {
        return text.replace('\'', '"').getBytes(UTF_8);
    }
}
