package batchfeed.kafka;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** Reads stretches of topics that have an end: the committed records that are there now. */
public final class TopicScan implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Cluster cluster;
    private final KafkaConsumer<byte[], byte[]> consumer;

    public TopicScan(Cluster cluster) {
        this.cluster = cluster;
        consumer = cluster.consumer();
    }

    /** Empty if there is no such topic. */
    public List<TopicPartition> partitions(String topic) {
        try {
            return IntStream.range(0, consumer.partitionsFor(topic).size())
                    .mapToObj(partition -> new TopicPartition(topic, partition))
                    .toList();
        } catch (KafkaException e) {
            throw cluster.failure("read " + topic, e);
        }
    }

    /** Every record of the topic, a partition at a time. */
    public void all(String topic, Consumer<ConsumerRecord<byte[], byte[]>> action) {
        partitions(topic).forEach(partition -> last(partition, Long.MAX_VALUE, action));
    }

    /**
     * The records among a partition's last {@code offsets} offsets.
     *
     * @return whether that reached back to the oldest record there is
     */
    public boolean last(TopicPartition partition, long offsets, Consumer<ConsumerRecord<byte[], byte[]>> action) {
        try {
            consumer.assign(List.of(partition));
            long oldest =
                    requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
            long end = requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
            long start = Math.max(oldest, end - offsets);
            consumer.seek(partition, start);
            readUpTo(partition, end, action, () -> true);
            return start == oldest;
        } catch (KafkaException e) {
            throw cluster.failure("read " + partition.topic(), e);
        }
    }

    /** How many offsets lie at or after {@code from}. Some of them may hold no record. */
    public long offsetsFrom(TopicPartition partition, long from) {
        try {
            long oldest =
                    requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
            return Math.max(
                    0, requireNonNull(consumer.endOffsets(List.of(partition)).get(partition)) - Math.max(oldest, from));
        } catch (KafkaException e) {
            throw cluster.failure("read " + partition.topic(), e);
        }
    }

    public Optional<ConsumerRecord<byte[], byte[]>> firstSince(TopicPartition partition, Instant time) {
        try {
            consumer.assign(List.of(partition));
            OffsetAndTimestamp start = consumer.offsetsForTimes(Map.of(partition, time.toEpochMilli()))
                    .get(partition);
            List<ConsumerRecord<byte[], byte[]>> found = new ArrayList<>();
            if (start != null) {
                consumer.seek(partition, start.offset());
                long end =
                        requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
                readUpTo(partition, end, found::add, found::isEmpty);
            }
            return found.stream().findFirst();
        } catch (KafkaException e) {
            throw cluster.failure("read " + partition.topic(), e);
        }
    }

    private void readUpTo(
            TopicPartition partition,
            long end,
            Consumer<ConsumerRecord<byte[], byte[]>> action,
            BooleanSupplier wantsMore) {
        long lastProgress = System.nanoTime();
        while (consumer.position(partition) < end && wantsMore.getAsBoolean()) {
            long position = consumer.position(partition);
            ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
            for (ConsumerRecord<byte[], byte[]> record : records) {
                if (record.offset() < end) {
                    action.accept(record);
                }
            }
            if (consumer.position(partition) > position) {
                lastProgress = System.nanoTime();
            } else if (System.nanoTime() - lastProgress > PATIENCE.toNanos()) {
                throw new TimeoutException();
            }
        }
    }

    @Override
    public void close() {
        consumer.close();
    }
}
