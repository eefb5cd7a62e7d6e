package batchfeed.post;

import static java.util.Objects.requireNonNull;

import batchfeed.kafka.Cluster;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** Reads a log to its very end. An open transaction hides what follows it, even for a moment after its commit. */
final class LogReader implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final Cluster cluster;
    private final Admin admin;
    private final KafkaConsumer<byte[], byte[]> consumer;

    LogReader(Cluster cluster) {
        this.cluster = cluster;
        admin = cluster.admin();
        consumer = cluster.consumer();
    }

    Admin admin() {
        return admin;
    }

    /** Each partition's next offset, whether or not all before it is committed. */
    Map<TopicPartition, Long> ends(String topic, int partitions) {
        Map<TopicPartition, OffsetSpec> asked = new HashMap<>();
        for (int partition = 0; partition < partitions; partition++) {
            asked.put(new TopicPartition(topic, partition), OffsetSpec.latest());
        }
        Map<TopicPartition, Long> ends = new HashMap<>();
        cluster.await(admin.listOffsets(asked).all(), "read " + topic)
                .forEach((partition, end) -> ends.put(partition, end.offset()));
        return ends;
    }

    long oldest(TopicPartition partition) {
        try {
            return requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
        } catch (KafkaException e) {
            throw cluster.failure("read " + partition.topic(), e);
        }
    }

    /** Reads a topic of one partition, for as long as {@code goesOn} says. */
    void read(String topic, long from, Predicate<ConsumerRecord<byte[], byte[]>> goesOn) {
        ends(topic, 1).forEach((partition, end) -> read(partition, from, end, goesOn));
    }

    /**
     * Hands over the committed records, waiting until each transaction before {@code end} has been decided.
     *
     * @return whether it came to the end
     */
    boolean read(TopicPartition partition, long from, long end, Predicate<ConsumerRecord<byte[], byte[]>> goesOn) {
        try {
            consumer.assign(List.of(partition));
            consumer.seek(partition, Math.max(from, oldest(partition)));
            long lastProgress = System.nanoTime();
            for (long position; (position = consumer.position(partition)) < end; ) {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
                    if (record.offset() < end && !goesOn.test(record)) {
                        return false;
                    }
                }
                if (consumer.position(partition) > position) {
                    lastProgress = System.nanoTime();
                } else if (System.nanoTime() - lastProgress > PATIENCE.toNanos()) {
                    throw new TimeoutException();
                }
            }
            return true;
        } catch (KafkaException e) {
            throw cluster.failure("read " + partition.topic(), e);
        }
    }

    @Override
    public void close() {
        consumer.close();
        admin.close(Duration.ZERO);
    }
}
