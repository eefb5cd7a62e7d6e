package batchfeed.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.protocol.HeaderText;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Progress;
import batchfeed.record.Batch;
import batchfeed.record.BatchAvro;
import batchfeed.record.Forgotten;
import batchfeed.record.Rejected;
import batchfeed.record.Schemas;
import batchfeed.registry.RegistryClient;
import batchfeed.registry.WireFormat;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.test.TestRecord;

/** A feed's topology on a clock that the test moves. Records enter in bundles, as they do in production. */
final class DrivenFeed implements AutoCloseable, TopicEnds {
    final Pipeline pipeline;
    final List<String> addedLabels = new ArrayList<>();
    Forgotten forgotten = Forgotten.NOTHING;
    int leaderEpoch;
    long nextOffset;

    /** Of the topic {@code outcomes}: the records that the feed has been given, and those that it lags by. */
    long inputOffset;

    long inputLag;

    private final TopologyTestDriver driver;

    DrivenFeed(Path folder, String yaml) {
        FeedConfig config = Feeds.config(folder, "tokenizer: {path: @wordpiece}\n" + yaml);
        pipeline = Pipeline.load(config);
        // Text and JSON never ask the registry.
        PatientInput input = new PatientInput(config, new RegistryClient("http://localhost", Map.of()), "own-id");
        LiveLabels labels = new LiveLabels(pipeline.task().labelList(), () -> addedLabels);
        FeedParts parts = new FeedParts(
                pipeline, input, labels, () -> forgotten, new FeedStats(Duration.ofMinutes(5)), "f", 1, 1, 2);
        Properties settings = new Properties();
        settings.put("state.dir", folder.toString());
        driver = new TopologyTestDriver(
                FeedTopology.build(
                        parts,
                        config.stages().anyIsOn()
                                ? new Staging(
                                        true, new IntakeProgress(Map.of(), new long[1]), this, Map.of("outcomes", "id"))
                                : null),
                settings,
                Instant.now());
    }

    void post(String... values) {
        Arrays.stream(values).forEach(value -> send(value.replace('\'', '"').getBytes(UTF_8), new RecordHeaders()));
    }

    /** @param more further headers: a name, its value, and so on */
    void mark(Marker marker, String... more) {
        RecordHeaders headers = new RecordHeaders();
        marker.addTo(headers);
        for (int i = 0; i < more.length; i += 2) {
            HeaderText.add(headers, more[i], more[i + 1]);
        }
        send(null, headers);
    }

    void postToInput(String json) {
        send("outcomes", inputOffset++, json.replace('\'', '"').getBytes(UTF_8), new RecordHeaders());
    }

    @Override
    public Map<TopicPartition, Long> ends(List<String> topics) {
        return topics.stream()
                .collect(Collectors.toMap(
                        topic -> new TopicPartition(topic, 0),
                        topic -> topic.equals("outcomes") ? inputOffset + inputLag : nextOffset));
    }

    @Override
    public boolean isEmpty(TopicPartition partition, long from, long to) {
        return false;
    }

    void send(byte[] value, RecordHeaders headers) {
        send("test.sentences", nextOffset++, value, headers);
    }

    private void send(String topic, long offset, byte[] value, RecordHeaders headers) {
        ConsumerRecord<byte[], byte[]> record = new ConsumerRecord<>(
                topic,
                0,
                offset,
                0,
                TimestampType.LOG_APPEND_TIME,
                -1,
                -1,
                null,
                value,
                headers,
                Optional.of(leaderEpoch));
        driver.createInputTopic(
                        record.topic(),
                        new ByteArraySerializer(),
                        new ByteArraySerializer(),
                        Instant.now(),
                        Duration.ZERO)
                .pipeInput(new TestRecord<>(new Bundle(List.of(record)).carrier()));
    }

    void pass(int minutes) {
        IntStream.range(0, minutes).forEach(minute -> driver.advanceWallClockTime(Duration.ofMinutes(1)));
    }

    /** What the batch topic has gained. */
    List<String> output() {
        return read("test.batches")
                .map(record -> {
                    if (record.value() != null) {
                        Batch.Numbered batch =
                                BatchAvro.decode(record.value(), WireFormat.HEADER_BYTES, Schemas.VERSION);
                        return "batch " + batch.number() + " "
                                + Arrays.toString(batch.batch().offsets());
                    }
                    Progress progress = Progress.of(record.headers());
                    return (Marker.of(record.headers()) == Marker.END ? "end: " : "") + "next " + progress.number()
                            + ", ends " + progress.ends();
                })
                .toList();
    }

    List<String> batches() {
        return output().stream().filter(line -> line.startsWith("batch")).toList();
    }

    List<String> rejects() {
        return read("test.rejected")
                .map(record -> Rejected.decode(record.value(), WireFormat.HEADER_BYTES, Schemas.VERSION))
                .map(reject -> reject.offset() + " " + reject.code())
                .toList();
    }

    private Stream<TestRecord<byte[], byte[]>> read(String topic) {
        return driver
                .createOutputTopic(topic, new ByteArrayDeserializer(), new ByteArrayDeserializer())
                .readRecordsToList()
                .stream();
    }

    @Override
    public void close() {
        driver.close();
    }
}
