package batchfeed.read;

import static batchfeed.kafka.SharedBroker.admin;
import static batchfeed.kafka.SharedBroker.cluster;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.kafka.SharedBroker;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Progress;
import batchfeed.protocol.Written;
import batchfeed.read.FeedReader.Until;
import batchfeed.record.AvroOutput;
import batchfeed.record.BadSentence;
import batchfeed.record.Batch;
import batchfeed.record.BatchAvro;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.registry.WireFormat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag(SharedBroker.TAG)
class FeedReaderTest {
    private final List<String> notices = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void batchesAndEndsComeInTheOrderInWhichTheyWereMade(int partitions) {
        Random random = new Random(partitions);
        String script = "ee"
                + random.ints(400, 0, 10)
                        .mapToObj(draw -> draw == 0 ? "e" : draw == 1 ? "p" : "b")
                        .collect(Collectors.joining());
        FeedConfig config = feed("ordered" + partitions, partitions);
        List<String> made = play(config, script);
        assertThat(read(config, Until.IDLE)).isEqualTo(made);
        assertThat(read(config, Until.END)).containsExactly("end 1");
        int afterAnEnd = made.indexOf("end 5") + 1;
        for (int place : List.of(afterAnEnd, afterAnEnd + 9, made.size() - 5)) {
            List<String> rest = made.stream()
                    .skip(place)
                    .dropWhile(item -> item.startsWith("end"))
                    .toList();
            assertThat(read(config, Long.parseLong(rest.get(0).substring("batch ".length())), Until.IDLE))
                    .isEqualTo(rest);
        }
        assertThat(read(config, 1000, Until.IDLE)).isEmpty();
        assertThat(notices).isEmpty();
    }

    @Test
    void whatArrivesAfterAnIdleReaderOpensIsLeft() {
        FeedConfig config = feed("idle", 2);
        try (FeedReader reader = FeedReader.batches(cluster(config), config, Until.IDLE, notices::add)) {
            play(config, "bbbe");
            assertThat(reader.next(Duration.ofSeconds(5))).isNull();
            assertThat(reader.finished()).isTrue();
        }
    }

    @Test
    void aBeginningLostToRetentionIsAnnouncedAndLeavesNoGap() {
        FeedConfig config = feed("shortened", 2);
        play(config, "bbbbbbbbe");
        admin(admin -> admin.deleteRecords(Map.of(
                        new TopicPartition("shortened.batches", 0), RecordsToDelete.beforeOffset(1),
                        new TopicPartition("shortened.batches", 1), RecordsToDelete.beforeOffset(2)))
                .all());
        assertThat(read(config, Until.END)).containsExactly("batch 4", "batch 5", "batch 6", "batch 7", "end 1");
        assertThat(notices).singleElement().asString().contains("retention");
    }

    @Test
    void aMissingBatchIsAnError() {
        FeedConfig config = feed("gappy", 2);
        play(config, "bbxbbe");
        assertThatThrownBy(() -> read(config, Until.END))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("batch 2 is missing");
    }

    @Test
    void rejectedRecordsAreReadUntilThereIsAnEnd() {
        FeedConfig config = feed("refusing", 1);
        Rejected rejected = Rejected.of(
                new BadSentence(Reason.EMPTY, "no words"),
                new Origin(null, 0, 7),
                Sentence.builder().id("x").build());
        ProducerRecord<byte[], byte[]> record =
                new ProducerRecord<>("refusing.rejected", WireFormat.frame(1, rejected.encode()));
        Written.addVersion(record.headers());
        SharedBroker.send(List.of(record));
        try (FeedReader reader = FeedReader.rejected(cluster(config), config, Until.END, notices::add)) {
            assertThat(reader.next(Duration.ofSeconds(30))).isEqualTo(new FeedReader.RejectedItem(rejected, 0));
            assertThat(reader.finished()).isFalse();
            play(config, "be");
            await().pollInSameThread().until(() -> reader.next(Duration.ofMillis(100)) == null && reader.finished());
        }
    }

    private static FeedConfig feed(String name, int partitions) {
        FeedConfig config = SharedBroker.config(name, "topics: {batch-partitions: " + partitions + "}");
        SharedBroker.provision(config);
        return config;
    }

    /** Writes as a feed would: b is a batch, p progress, e an end, and x a batch that gets lost. */
    private static List<String> play(FeedConfig config, String script) {
        int partitions = config.topics().batchPartitions();
        byte[] fields = BatchAvro.encodeUnnumbered(new Batch(
                "",
                List.of(),
                Map.of(),
                List.of(),
                new int[0],
                new long[0],
                new int[0],
                new int[0],
                0,
                0,
                0,
                List.of(),
                List.of(),
                List.of(),
                0));
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        List<String> made = new ArrayList<>();
        int number = 0;
        int ends = 0;
        for (byte step : script.getBytes(UTF_8)) {
            if (step == 'x') {
                number++;
            } else if (step == 'b') {
                byte[] value = WireFormat.frame(
                        1, new AvroOutput(64).number(number).raw(fields).toBytes());
                ProducerRecord<byte[], byte[]> record =
                        new ProducerRecord<>(config.topics().batches(), number % partitions, null, value);
                new Progress(number, ends).addToBatch(record.headers());
                records.add(record);
                made.add("batch " + number++);
            } else {
                if (step == 'e') {
                    made.add("end " + ++ends);
                }
                for (int partition = 0; partition < partitions; partition++) {
                    ProducerRecord<byte[], byte[]> record =
                            new ProducerRecord<>(config.topics().batches(), partition, null, null);
                    new Progress(number, ends).addToProgressRecord(record.headers());
                    if (step == 'e') {
                        Marker.END.addTo(record.headers());
                    }
                    records.add(record);
                }
            }
        }
        SharedBroker.send(records);
        return made;
    }

    private List<String> read(FeedConfig config, Until until) {
        return read(config, 0, until);
    }

    private List<String> read(FeedConfig config, long from, Until until) {
        List<String> items = new ArrayList<>();
        try (FeedReader reader = FeedReader.batches(cluster(config), config, from, until, notices::add)) {
            reader.forEach(item -> items.add(
                    item instanceof FeedReader.BatchItem batch
                            ? "batch " + batch.numbered().number()
                            : "end " + ((FeedReader.EndItem) item).count()));
        }
        return items;
    }
}
