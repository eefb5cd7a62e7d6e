package batchfeed.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Progress;
import batchfeed.record.Batch;
import batchfeed.record.BatchAvro;
import batchfeed.record.Rejected;
import batchfeed.registry.RegistryClient;
import batchfeed.registry.SentenceDecoder;
import batchfeed.registry.WireFormat;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.TestInputTopic;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.test.TestRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The topology's timing, on a clock that the test moves. The integration tests repeat its promises on a real broker. */
class TopologyTest {
    @TempDir
    Path folder;

    private TopologyTestDriver driver;
    private TestInputTopic<byte[], byte[]> input;

    private void start(String yaml) {
        FeedConfig config =
                Feeds.config(folder, "task: masked-lm\ninput: text\ntokenizer: {path: @wordpiece}\n" + yaml);
        // Text input never asks the registry.
        PatientInput decoder =
                new PatientInput(new SentenceDecoder(config, new RegistryClient("http://localhost", Map.of())));
        FeedParts parts =
                new FeedParts(Pipeline.load(config), decoder, new FeedStats(Duration.ofMinutes(5)), "f", 1, 1, 2);
        Properties settings = new Properties();
        settings.put("state.dir", folder.toString());
        driver = new TopologyTestDriver(FeedTopology.build(parts), settings, Instant.now());
        input = driver.createInputTopic(
                "test.sentences", new ByteArraySerializer(), new ByteArraySerializer(), Instant.now(), Duration.ZERO);
    }

    @AfterEach
    void stop() {
        driver.close();
    }

    @Test
    void idleWindowClosesOnceAfterMaxWait() {
        start("window: {max-wait: 1h}");
        post("a", "y");
        pass(59);
        assertThat(output()).isEmpty();
        pass(2);
        assertThat(output()).containsExactly("batch 0 [0, 1]", "next 1, ends 0");
        pass(600);
        assertThat(output()).isEmpty();
    }

    @Test
    void carriedRowsLeaveAfterAnotherMaxWait() {
        start("window: {max-wait: 1h, leftover: carry}");
        post("a");
        pass(61);
        assertThat(output()).containsExactly("next 0, ends 0");
        pass(58);
        assertThat(output()).isEmpty();
        pass(3);
        assertThat(output()).containsExactly("batch 0 [0]", "next 1, ends 0");
    }

    @Test
    void markersEmitCarriedRowsAndOnlyEndsAreCounted() {
        start("window: {sentences: 1, leftover: carry}");
        post("a");
        mark(Marker.FLUSH);
        mark(Marker.END);
        assertThat(output())
                .containsExactly(
                        "next 0, ends 0", "batch 0 [0]", "next 1, ends 0", "next 1, ends 0", "end: next 1, ends 1");
    }

    @Test
    void recordsThatAreNoSentenceAreRejectedAndTheFeedGoesOn() {
        start("window: {sentences: 1}");
        input.pipeInput(new byte[] {(byte) 0xFF});
        input.pipeInput((byte[]) null);
        post("a");
        assertThat(output()).containsExactly("batch 0 [2]", "next 1, ends 0");
        assertThat(read("test.rejected")
                        .map(record -> Rejected.decode(record.value(), WireFormat.HEADER_BYTES))
                        .map(reject -> reject.offset() + " " + reject.code()))
                .containsExactly("0 undecodable", "1 undecodable");
    }

    private void post(String... texts) {
        Arrays.stream(texts).forEach(text -> input.pipeInput(text.getBytes(UTF_8)));
    }

    private void mark(Marker marker) {
        RecordHeaders headers = new RecordHeaders();
        marker.addTo(headers);
        input.pipeInput(new TestRecord<byte[], byte[]>(null, null, headers));
    }

    private void pass(int minutes) {
        IntStream.range(0, minutes).forEach(minute -> driver.advanceWallClockTime(Duration.ofMinutes(1)));
    }

    private Stream<TestRecord<byte[], byte[]>> read(String topic) {
        return driver
                .createOutputTopic(topic, new ByteArrayDeserializer(), new ByteArrayDeserializer())
                .readRecordsToList()
                .stream();
    }

    private List<String> output() {
        return read("test.batches")
                .map(record -> {
                    if (record.value() != null) {
                        Batch.Numbered batch = BatchAvro.decode(record.value(), WireFormat.HEADER_BYTES);
                        return "batch " + batch.number() + " "
                                + Arrays.toString(batch.batch().offsets());
                    }
                    Progress progress = Progress.of(record.headers());
                    return (Marker.of(record.headers()) == Marker.END ? "end: " : "") + "next " + progress.number()
                            + ", ends " + progress.ends();
                })
                .toList();
    }
}
