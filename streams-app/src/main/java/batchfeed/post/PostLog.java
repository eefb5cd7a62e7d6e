package batchfeed.post;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The topic that holds each post's position; docs/posting.md gives the JSON. */
final class PostLog {
    private static final int FORMAT = 1;
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Cluster cluster;
    private final TopicPartition partition;

    PostLog(Cluster cluster, Topics topics) {
        this.cluster = cluster;
        this.partition = new TopicPartition(topics.posts(), 0);
    }

    static ObjectNode newPosition() {
        return JSON.createObjectNode().put("format", FORMAT);
    }

    ProducerRecord<byte[], byte[]> entry(String key, ObjectNode position) {
        return new ProducerRecord<>(
                partition.topic(),
                partition.partition(),
                key.getBytes(UTF_8),
                position.toString().getBytes(UTF_8));
    }

    /** The last committed position of each post. */
    Map<String, JsonNode> read() {
        // Another post's open transaction hides later commits, so wait until the whole log is decided.
        long end = uncommittedEnd();
        Map<String, JsonNode> positions = new HashMap<>();
        try (KafkaConsumer<byte[], byte[]> consumer = cluster.consumer()) {
            consumer.assign(List.of(partition));
            consumer.seekToBeginning(List.of(partition));
            long lastProgress = System.nanoTime();
            while (consumer.position(partition) < end) {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
                    lastProgress = System.nanoTime();
                    if (record.key() != null) {
                        positions.compute(new String(record.key(), UTF_8), (key, earlier) -> parse(record));
                    }
                }
                if (System.nanoTime() - lastProgress > PATIENCE.toNanos()) {
                    throw new TimeoutException();
                }
            }
            return positions;
        } catch (KafkaException e) {
            throw cluster.failure("read " + partition.topic(), e);
        }
    }

    private long uncommittedEnd() {
        try (Admin admin = cluster.admin()) {
            return cluster.await(
                            admin.listOffsets(Map.of(partition, OffsetSpec.latest()))
                                    .partitionResult(partition),
                            "read " + partition.topic())
                    .offset();
        }
    }

    private static @Nullable JsonNode parse(ConsumerRecord<byte[], byte[]> record) {
        if (record.value() == null) {
            return null;
        }
        try {
            JsonNode position = JSON.readTree(record.value());
            if (position.required("format").asInt() > FORMAT) {
                throw new Failure("a newer batchfeed has written to " + record.topic() + "; upgrade");
            }
            return position;
        } catch (IOException | IllegalArgumentException e) {
            throw new Failure(record.topic() + " holds a record that no post wrote, at offset " + record.offset(), e);
        }
    }
}
