package batchfeed.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import batchfeed.kafka.Cluster;
import batchfeed.registry.SchemaId;
import batchfeed.registry.WriterSchema;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Compares what a classification feed wrote with what its inputs hold. It shares no code with the feed: it
 * reads with Kafka's consumer and Avro's generic reader, by docs/topics.md, and encodes with plain DJL. It can read
 * along while the feed runs, and then keeps little more than 16 bytes of a sentence that it has accounted for.
 */
final class Audit implements AutoCloseable {
    private static final int MOST_VIOLATIONS = 20;

    private static final ObjectMapper JSON = new ObjectMapper();

    private final String feed;
    private final String bootstrap;
    private final IntFunction<Schema> registry;
    private final HuggingFaceTokenizer tokenizer;
    private final Map<Integer, GenericDatumReader<GenericRecord>> readers = new HashMap<>();
    private final Ledger ledger;
    private final Map<Integer, Long> endsPosted = new HashMap<>();
    private final Map<Integer, Long> endsSeen = new HashMap<>();
    private final Map<Integer, Long> batchesSeen = new HashMap<>();
    private final Map<Integer, Long> announced = new HashMap<>();
    private final Map<Long, Integer> checksums = new HashMap<>();
    private final List<String> violations = new ArrayList<>();
    private final KafkaConsumer<byte[], byte[]> input;
    private final KafkaConsumer<byte[], byte[]> output;
    private final int batchPartitions;
    private long records;

    private Audit(String feed, boolean staged, String bootstrap, IntFunction<Schema> registry) throws IOException {
        this.feed = feed;
        this.bootstrap = bootstrap;
        this.registry = registry;
        System.setProperty("RUST_FLAVOR", "cpu");
        tokenizer =
                HuggingFaceTokenizer.newInstance(TestFeed.TOKENIZER, Map.of("truncation", "false", "padding", "false"));
        ledger = new Ledger(
                staged,
                posted -> row(posted.id(), encode(posted.text()), Traffic.LABELS.indexOf(posted.label())),
                this::violation);
        input = consumer(
                10,
                Stream.concat(
                                Stream.of(feed + ".sentences"),
                                staged ? StagedTraffic.inputs(feed).stream() : Stream.empty())
                        .toArray(String[]::new));
        output = consumer(100, feed + ".batches", feed + ".rejected");
        batchPartitions = output.partitionsFor(feed + ".batches").size();
    }

    static Audit of(TestFeed feed) throws IOException {
        Cluster cluster = feed.cluster();
        return new Audit(
                feed.config().name(),
                feed.config().stages().anyIsOn(),
                cluster.bootstrap(),
                id -> ((WriterSchema.Avro)
                                cluster.registry().schema(SchemaId.of(id), "").orElseThrow())
                        .schema());
    }

    /** The input has lost its tail, all of which was accounted for; the offsets from {@code end} on are used again. */
    void inputWasCut(int partition, long end) {
        input.seek(new TopicPartition(feed + ".sentences", partition), end);
        ledger.halvesAreTaken();
    }

    List<String> violations() {
        return violations;
    }

    Ledger ledger() {
        return ledger;
    }

    /** Two halves count as one sentence, and a half that still waits as none. */
    long sentences() {
        return records - ledger.counts().getOrDefault("joined", 0L) - ledger.waiting();
    }

    long batches() {
        return batchesSeen.values().stream().mapToLong(Long::longValue).sum();
    }

    /** Reads the input as it stands, then the output until that accounts for all of it or stops coming. */
    void catchUp(Duration patience, Runnable meanwhile) {
        readUntil(this::complete, patience, meanwhile);
        if (violations.isEmpty()) {
            ledger.checkWhole();
        }
    }

    /** As {@link #catchUp}, but only until so many records are left to account for. */
    void comeWithin(int due, Duration patience, Runnable meanwhile) {
        readUntil(() -> ledger.due() <= due, patience, meanwhile);
    }

    /** Reads the output as it stands, and the input only as far as that needs, which saves memory on a long topic. */
    void readOutput() {
        Map<TopicPartition, Long> ends = output.endOffsets(output.assignment());
        while (violations.isEmpty() && !hasReached(output, ends)) {
            output.poll(Duration.ofMillis(200)).forEach(this::written);
        }
    }

    /** The steps behind a trainer's weights must be the batches that were read here: all, once, in order and unchanged. */
    void checkTraining(int[] steps) {
        IntStream.range(0, steps.length)
                .filter(step -> !Objects.equals(checksums.get((long) step), steps[step]))
                .findFirst()
                .ifPresent(step -> violation("step " + step + " did not train on batch " + step + ", but on "
                        + checksums.entrySet().stream()
                                .filter(batch -> batch.getValue() == steps[step])
                                .map(batch -> "batch " + batch.getKey())
                                .findFirst()
                                .orElse("something that the topic does not hold")));
        if (steps.length != batches()) {
            violation("the trainer took " + steps.length + " steps for " + batches() + " batches");
        }
    }

    private void readUntil(BooleanSupplier enough, Duration patience, Runnable meanwhile) {
        readInputUntil(() -> false);
        Instant lastNews = Instant.now();
        while (violations.isEmpty() && !enough.getAsBoolean()) {
            ConsumerRecords<byte[], byte[]> written = output.poll(Duration.ofMillis(200));
            if (!written.isEmpty()) {
                written.forEach(this::written);
                lastNews = Instant.now();
            } else if (Instant.now().isAfter(lastNews.plus(patience))) {
                violation(ledger.unsettled() + "; ends posted " + endsPosted + ", seen " + endsSeen + "; batches seen "
                        + batchesSeen + ", announced " + announced);
            }
            meanwhile.run();
        }
    }

    /** Stops at the inputs' present end, if not before. */
    private void readInputUntil(BooleanSupplier enough) {
        if (!enough.getAsBoolean()) {
            Map<TopicPartition, Long> ends = input.endOffsets(input.assignment());
            while (!enough.getAsBoolean() && !hasReached(input, ends)) {
                input.poll(Duration.ofMillis(20)).forEach(this::posted);
            }
        }
    }

    private void settle(Ledger.Origin origin, String outcome, long ends) {
        readInputUntil(() -> ledger.isDue(origin));
        ledger.settle(origin, outcome, ends);
    }

    private static boolean hasReached(KafkaConsumer<?, ?> consumer, Map<TopicPartition, Long> ends) {
        return ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
    }

    /** DJL's own encode would also fetch each token's text and span, at several times the cost. */
    private long[] encode(String text) {
        long encoding = TokenizersLibrary.LIB.encode(tokenizer.getHandle(), text, true);
        long[] ids = TokenizersLibrary.LIB.getTokenIds(encoding);
        TokenizersLibrary.LIB.deleteEncoding(encoding);
        return ids;
    }

    private boolean complete() {
        long ends = endsPosted.values().stream().min(Long::compare).orElse(0L);
        return ledger.due() == 0
                && IntStream.range(0, batchPartitions)
                        .allMatch(partition -> endsSeen.getOrDefault(partition, 0L) == ends
                                && announced.getOrDefault(partition, 0L) == batches())
                && hasReached(output, output.endOffsets(output.assignment()));
    }

    private void posted(ConsumerRecord<byte[], byte[]> record) {
        if (record.value() == null) {
            endsPosted.merge(record.partition(), "end".equals(header(record, "batchfeed-marker")) ? 1L : 0L, Long::sum);
            return;
        }
        records++;
        boolean isInput = !record.topic().equals(feed + ".sentences");
        Ledger.Origin origin = new Ledger.Origin(isInput ? record.topic() : null, record.partition(), record.offset());
        long epoch = isInput ? 0 : endsPosted.getOrDefault(record.partition(), 0L);
        String code = header(record, Traffic.EXPECTED_HEADER);
        if (code != null) {
            ledger.expectRejection(origin, epoch, code);
        } else if (isInput) {
            JsonNode half = json(record);
            ledger.expect(new Ledger.Posted(
                    origin,
                    epoch,
                    half.path("ticket").textValue(),
                    half.path("body").textValue(),
                    half.path("colour").textValue(),
                    null));
        } else {
            GenericRecord sentence = decode(record);
            ledger.expect(new Ledger.Posted(
                    origin,
                    epoch,
                    text(sentence, "id"),
                    text(sentence, "text"),
                    text(sentence, "label"),
                    text(sentence, "source")));
        }
    }

    private static String text(GenericRecord record, String field) {
        return record.hasField(field) ? Objects.toString(record.get(field), null) : null;
    }

    private static JsonNode json(ConsumerRecord<byte[], byte[]> record) {
        try {
            return JSON.readTree(record.value());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void written(ConsumerRecord<byte[], byte[]> record) {
        if (record.topic().equals(feed + ".rejected")) {
            GenericRecord rejected = decode(record);
            settle(
                    new Ledger.Origin(text(rejected, "input"), (Integer) rejected.get("partition"), (Long)
                            rejected.get("offset")),
                    "rejected as " + rejected.get("code"),
                    0);
            return;
        }
        int partition = record.partition();
        long ends = endsSeen.merge(partition, "end".equals(header(record, "batchfeed-marker")) ? 1L : 0L, Long::sum);
        if (Long.parseLong(header(record, "batchfeed-ends")) != ends) {
            violation("partition " + partition + " has had " + ends + " ends, but says "
                    + header(record, "batchfeed-ends"));
        }
        long expected = partition + batchPartitions * batchesSeen.getOrDefault(partition, 0L);
        if (record.value() == null) {
            long next = Long.parseLong(header(record, "batchfeed-next"));
            if (next > expected || next <= expected - batchPartitions) {
                violation("progress says " + next + " where the partition's next batch is " + expected);
            }
            announced.put(partition, next);
            return;
        }
        GenericRecord batch = decode(record);
        if (!batch.get("number").equals(expected)
                || !header(record, "batchfeed-number").equals(String.valueOf(expected))) {
            violation("a number is repeated or missing: batch " + batch.get("number") + " stands in place of "
                    + expected);
        }
        batchesSeen.merge(partition, 1L, Long::sum);
        Tensors tensors = new Tensors(batch);
        checksums.put(expected, tensors.checksum(expected, ends));
        settleRows(batch, tensors, ends);
    }

    private void settleRows(GenericRecord batch, Tensors tensors, long ends) {
        long[] tokens = tensors.values("input_ids");
        long[] mask = tensors.values("attention_mask");
        long[] labels = tensors.values("labels");
        int width = tokens.length / labels.length;
        for (int row = 0; row < labels.length; row++) {
            long[] real = IntStream.range(row * width, (row + 1) * width)
                    .filter(i -> mask[i] == 1)
                    .mapToLong(i -> tokens[i])
                    .toArray();
            Ledger.Origin origin = new Ledger.Origin(
                    Objects.toString(item(batch, "inputs", row), null), (Integer) item(batch, "partitions", row), (Long)
                            item(batch, "offsets", row));
            String found = row(item(batch, "ids", row), real, labels[row]);
            if (Boolean.TRUE.equals(item(batch, "drawn", row))) {
                ledger.drawn(origin, Objects.toString(item(batch, "sources", row), null), found);
            } else {
                settle(origin, found, ends);
            }
        }
    }

    private void violation(String what) {
        if (violations.size() < MOST_VIOLATIONS) {
            violations.add(what);
        }
    }

    private static String row(Object id, long[] tokens, long label) {
        return id + " " + Arrays.toString(tokens) + " " + label;
    }

    private static Object item(GenericRecord record, String field, int index) {
        List<?> items = (List<?>) record.get(field);
        return items.isEmpty() ? null : items.get(index);
    }

    private GenericRecord decode(ConsumerRecord<byte[], byte[]> record) {
        byte[] value = record.value();
        try {
            return readers.computeIfAbsent(
                            ByteBuffer.wrap(value).getInt(1), id -> new GenericDatumReader<>(registry.apply(id)))
                    .read(null, DecoderFactory.get().binaryDecoder(value, 5, value.length - 5, null));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String header(ConsumerRecord<byte[], byte[]> record, String name) {
        Header header = record.headers().lastHeader(name);
        return header == null ? null : new String(header.value(), UTF_8);
    }

    private KafkaConsumer<byte[], byte[]> consumer(int fetchWaitMillis, String... topics) {
        KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of(
                        "bootstrap.servers",
                        bootstrap,
                        "isolation.level",
                        "read_committed",
                        "auto.offset.reset",
                        "earliest",
                        "fetch.max.wait.ms",
                        fetchWaitMillis,
                        "max.poll.records",
                        10_000,
                        "receive.buffer.bytes",
                        -1,
                        "enable.metrics.push",
                        false),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
        consumer.assign(Arrays.stream(topics)
                .flatMap(topic -> consumer.partitionsFor(topic).stream())
                .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                .toList());
        return consumer;
    }

    @Override
    public void close() {
        input.close();
        output.close();
        tokenizer.close();
    }
}
