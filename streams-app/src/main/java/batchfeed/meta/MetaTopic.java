package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** A feed's compacted meta topic, as a small map. */
public record MetaTopic(Cluster cluster, Topics topics) {
    public static final int LARGEST_BYTES = 8_000_000;

    Optional<byte[]> read(String key) {
        return Optional.ofNullable(readAll().get(key));
    }

    /** In the order in which the keys were first written. */
    Map<String, byte[]> readAll() {
        Map<String, byte[]> values = new LinkedHashMap<>();
        try (TopicScan scan = new TopicScan(cluster)) {
            scan.all(
                    topics.meta(),
                    record -> values.compute(
                            new String(requireNonNullElse(record.key(), new byte[0]), UTF_8),
                            (key, earlier) -> record.value()));
        }
        return values;
    }

    /** Writes only if it differs. */
    void update(String key, String text) {
        if (!read(key).map(value -> new String(value, UTF_8)).equals(Optional.of(text))) {
            write(key, text.getBytes(UTF_8));
        }
    }

    void write(String key, byte @Nullable [] value) {
        try (KafkaProducer<byte[], byte[]> producer = producer(cluster)) {
            cluster.await(
                    producer.send(new ProducerRecord<>(topics.meta(), 0, key.getBytes(UTF_8), value)),
                    "write " + topics.meta());
        }
    }

    /** A repeat does no harm in a compacted topic, and a new broker takes a while to give out its first producer id. */
    static KafkaProducer<byte[], byte[]> producer(Cluster cluster) {
        return cluster.producer(
                Map.of(),
                Map.of(
                        "acks",
                        "all",
                        "max.request.size",
                        LARGEST_BYTES,
                        "enable.idempotence",
                        false,
                        "max.block.ms",
                        60_000));
    }
}
