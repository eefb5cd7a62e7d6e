package batchfeed.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.kafka.Cluster;
import batchfeed.protocol.Marker;
import batchfeed.record.AvroOutput;
import batchfeed.record.Limits;
import batchfeed.record.Schemas;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceAvro;
import batchfeed.registry.WireFormat;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The campaign's producers: seeded sentences, bad records and markers. {@link Audit} learns what they sent from the topic. */
final class Traffic implements AutoCloseable {
    static final List<String> LABELS = List.of("red", "green", "blue");
    /** On a record that must be rejected; its value is the code. */
    static final String EXPECTED_HEADER = "campaign-expects";

    private static final List<String> WORDS = List.of(
            "the a river lamp was never quite so bright when we came home after dark , and nobody asked why ? café 42 unbelievably"
                    .split(" ", -1));
    private static final int TICKS_A_SECOND = 20;

    private final Cluster cluster;
    private final String topic;
    private final int partitions;
    private final Random random;
    private final KafkaProducer<byte[], byte[]> producer;
    private final int ownSchemaId;
    private final Thread flow = new Thread(this::flow, "traffic");
    private final AtomicReference<Exception> failure = new AtomicReference<>();
    private final StagedTraffic stages;
    private volatile int rate;
    private volatile boolean closed;
    private long made;
    private long sent;

    Traffic(TestFeed feed, long seed) {
        cluster = feed.cluster();
        topic = feed.config().topics().sentences();
        random = new Random(seed);
        producer = producer(Map.of());
        partitions = producer.partitionsFor(topic).size();
        ownSchemaId = cluster.registry().register(topic + "-value", Schemas.SENTENCE);
        stages = !feed.config().stages().anyIsOn()
                ? null
                : new StagedTraffic(feed.config().name(), random, new StagedTraffic.Sink() {
                    @Override
                    public void toSentences(Sentence sentence) {
                        send(record(null, framed(sentence)));
                    }

                    @Override
                    public void toInput(String input, String json) {
                        send(new ProducerRecord<>(
                                input, random.nextInt(Rig.INPUT_PARTITIONS), null, json.getBytes(UTF_8)));
                    }
                });
        flow.setDaemon(true);
        flow.start();
    }

    /** Sentences a second, sent in the background. */
    void rate(int perSecond) {
        rate = perSecond;
    }

    synchronized long sent() {
        return sent;
    }

    synchronized void sentences(long count) {
        for (long i = 0; i < count; i++) {
            if (stages == null) {
                send(good(null));
            } else {
                stages.post(sentence());
            }
        }
    }

    synchronized void stamped(Instant time, int count) {
        for (int i = 0; i < count; i++) {
            send(good(time.toEpochMilli()));
        }
    }

    /** Registers a schema that no instance of the feed has seen, and gives an action that posts under it. */
    synchronized Runnable underNewSchema(int count) {
        Schema schema = SchemaBuilder.record("Note" + made++)
                .fields()
                .requiredString("label")
                .requiredString("text")
                .requiredString("id")
                .endRecord();
        int id = cluster.registry().register(schema.getName(), schema);
        return () -> foreign(id, count);
    }

    synchronized void poison() {
        bad("undecodable", "not Avro".getBytes(UTF_8));
        bad("undecodable", new byte[0]);
        bad("undecodable", WireFormat.frame(999_999, new byte[3]));
        bad(
                "undecodable",
                WireFormat.frame(
                        ownSchemaId,
                        new AvroOutput(16).number(1).number(2_000_000_000).toBytes()));
        bad("too-large", WireFormat.frame(ownSchemaId, new byte[Limits.SENTENCE_BYTES + 1]));
        mislabelled();
        // A label of its own, or dedupe would reject it as a repeat of the last one.
        Sentence textless = Sentence.builder().label("none" + made++).build();
        bad("missing-field", framed(textless));
        bad(
                "too-long",
                framed(sentence().toBuilder()
                        .text("lamp ".repeat(700_000) + made)
                        .build()));
    }

    synchronized void mislabelled() {
        bad("unknown-label", framed(sentence().toBuilder().label("mauve").build()));
    }

    /** One transaction that is aborted and then one that commits, amid the other producer's records. */
    synchronized void transactions(int count) {
        try (KafkaProducer<byte[], byte[]> other = producer(Map.of("transactional.id", "campaign-" + made++))) {
            other.initTransactions();
            for (boolean commit : List.of(false, true)) {
                other.beginTransaction();
                for (int i = 0; i < count; i++) {
                    var unused = other.send(good(null));
                    send(good(null));
                }
                other.flush();
                if (commit) {
                    other.commitTransaction();
                } else {
                    other.abortTransaction();
                }
            }
        }
    }

    synchronized void marker(Marker marker) {
        for (int partition = 0; partition < partitions; partition++) {
            ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, partition, null, null);
            marker.addTo(record.headers());
            var unused = producer.send(record, this::acknowledged);
        }
    }

    synchronized void flush() {
        producer.flush();
        assertThat(failure.get()).isNull();
    }

    @Override
    public void close() {
        closed = true;
        producer.close(Duration.ZERO);
    }

    private void flow() {
        while (!closed) {
            tick();
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1) / TICKS_A_SECOND);
        }
    }

    private synchronized void tick() {
        sentences(rate / TICKS_A_SECOND);
    }

    private synchronized void foreign(int schemaId, int count) {
        for (int i = 0; i < count; i++) {
            Sentence note = sentence();
            send(record(
                    null,
                    WireFormat.frame(
                            schemaId,
                            new AvroOutput(128)
                                    .string(note.label())
                                    .string(note.text())
                                    .string(note.id())
                                    .toBytes())));
        }
    }

    private Sentence sentence() {
        String text = random.ints(1 + random.nextInt(1 + random.nextInt(24)), 0, WORDS.size())
                .mapToObj(WORDS::get)
                .collect(Collectors.joining(" "));
        return Sentence.builder()
                .id("s" + made++)
                .text(stages == null ? text : text + " " + made / 1000 + " " + made % 1000)
                .label(LABELS.get(random.nextInt(LABELS.size())))
                .build();
    }

    private byte[] framed(Sentence sentence) {
        return WireFormat.frame(ownSchemaId, SentenceAvro.encode(sentence));
    }

    private ProducerRecord<byte[], byte[]> good(Long timestamp) {
        return record(timestamp, framed(sentence()));
    }

    private void bad(String code, byte[] value) {
        ProducerRecord<byte[], byte[]> record = record(null, value);
        record.headers().add(EXPECTED_HEADER, code.getBytes(UTF_8));
        send(record);
    }

    private ProducerRecord<byte[], byte[]> record(Long timestamp, byte[] value) {
        return new ProducerRecord<>(topic, random.nextInt(partitions), timestamp, null, value);
    }

    private void send(ProducerRecord<byte[], byte[]> record) {
        var unused = producer.send(record, this::acknowledged);
        sent++;
    }

    private void acknowledged(RecordMetadata unused, Exception error) {
        if (error != null) {
            failure.compareAndSet(null, error);
        }
    }

    private KafkaProducer<byte[], byte[]> producer(Map<String, Object> more) {
        Map<String, Object> settings = new HashMap<>(more);
        settings.putAll(Map.of(
                "bootstrap.servers", cluster.bootstrap(),
                "enable.metrics.push", false,
                "max.request.size", 8_000_000,
                "batch.size", 65_536,
                "delivery.timeout.ms", 600_000,
                "max.block.ms", 600_000));
        return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    }
}
