package batchfeed.kafka;

import static java.util.Objects.requireNonNull;

import batchfeed.error.Failure;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** Reads ranges of topics that have an end: the records that are there now, by default the committed ones. */
public final class TopicScan implements AutoCloseable {
    /** The offsets from {@code start} up to, but without, {@code end}. Some of them may hold no record. */
    public record Range(long start, long end) {
        public long size() {
            return Math.max(0, end - start);
        }

        public Range from(long offset) {
            return new Range(Math.max(start, offset), end);
        }

        public Range last(long offsets) {
            return from(end - offsets);
        }
    }

    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    /** A scan awaits no new records, and its next call queues behind the fetch that ran past a log's end. */
    private static final int FETCH_WAIT_MILLIS = 5;

    private final Cluster cluster;
    private final KafkaConsumer<byte[], byte[]> consumer;

    public TopicScan(Cluster cluster) {
        this(cluster, IsolationLevel.READ_COMMITTED);
    }

    public TopicScan(Cluster cluster, IsolationLevel isolation) {
        this.cluster = cluster;
        consumer = cluster.consumer(isolation, FETCH_WAIT_MILLIS);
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

    /** Every record of the topic; in order within each partition. */
    public void all(String topic, Consumer<ConsumerRecord<byte[], byte[]>> action) {
        read(ranges(partitions(topic)), action);
    }

    /** What each of the partitions holds now. */
    public Map<TopicPartition, Range> ranges(Collection<TopicPartition> partitions) {
        try {
            Map<TopicPartition, Long> starts = consumer.beginningOffsets(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            Map<TopicPartition, Range> ranges = new LinkedHashMap<>();
            partitions.forEach(partition -> ranges.put(
                    partition, new Range(requireNonNull(starts.get(partition)), requireNonNull(ends.get(partition)))));
            return ranges;
        } catch (KafkaException e) {
            throw failure(partitions, e);
        }
    }

    public Range range(TopicPartition partition) {
        return requireNonNull(ranges(List.of(partition)).get(partition));
    }

    /** Reads all the ranges side by side, so that many partitions take little longer than one. */
    public void read(Map<TopicPartition, Range> ranges, Consumer<ConsumerRecord<byte[], byte[]>> action) {
        readUntil(ranges, action, partition -> false);
    }

    /**
     * The records among a partition's last {@code offsets} offsets.
     *
     * @return whether that reached back to the oldest record there is
     */
    public boolean last(TopicPartition partition, long offsets, Consumer<ConsumerRecord<byte[], byte[]>> action) {
        Range range = range(partition);
        read(Map.of(partition, range.last(offsets)), action);
        return range.size() <= offsets;
    }

    /**
     * Reads the ends of a topic's partitions side by side, and a longer end of each until that tells enough. The action
     * may thus see a record again, and sees a partition's newest record last.
     */
    public void tails(
            String topic, long offsets, Consumer<ConsumerRecord<byte[], byte[]>> action, IntPredicate knowsEnoughOf) {
        Map<TopicPartition, Range> unknown = ranges(partitions(topic));
        for (long length = offsets; !unknown.isEmpty(); length *= 8) {
            long read = length;
            Map<TopicPartition, Range> tails = new HashMap<>(unknown);
            tails.replaceAll((partition, range) -> range.last(read));
            read(tails, action);
            unknown.entrySet()
                    .removeIf(log -> log.getValue().size() <= read
                            || knowsEnoughOf.test(log.getKey().partition()));
        }
    }

    /** How many offsets lie at or after {@code from}. Some of them may hold no record. */
    public long offsetsFrom(TopicPartition partition, long from) {
        return range(partition).from(from).size();
    }

    public Optional<ConsumerRecord<byte[], byte[]>> firstSince(TopicPartition partition, Instant time) {
        try {
            OffsetAndTimestamp start = consumer.offsetsForTimes(Map.of(partition, time.toEpochMilli()))
                    .get(partition);
            return start == null ? Optional.empty() : firstFrom(partition, start.offset());
        } catch (KafkaException e) {
            throw failure(List.of(partition), e);
        }
    }

    public Optional<ConsumerRecord<byte[], byte[]>> firstFrom(TopicPartition partition, long offset) {
        List<ConsumerRecord<byte[], byte[]>> found = new ArrayList<>();
        readUntil(Map.of(partition, range(partition).from(offset)), found::add, only -> !found.isEmpty());
        return found.stream().findFirst();
    }

    /** Leaves a range unfinished once there is enough of its partition, which is asked after every poll. */
    public void readUntil(
            Map<TopicPartition, Range> ranges,
            Consumer<ConsumerRecord<byte[], byte[]>> action,
            Predicate<TopicPartition> enough) {
        Map<TopicPartition, Range> left = new HashMap<>(ranges);
        left.values().removeIf(range -> range.size() == 0);
        try {
            consumer.assign(left.keySet());
            consumer.resume(left.keySet());
            left.forEach((partition, range) -> consumer.seek(partition, range.start()));
            long lastProgress = System.nanoTime();
            while (!left.isEmpty()) {
                if (poll(left, action, enough)) {
                    lastProgress = System.nanoTime();
                } else if (System.nanoTime() - lastProgress > PATIENCE.toNanos()) {
                    throw new TimeoutException();
                }
            }
        } catch (KafkaException e) {
            throw failure(ranges.keySet(), e);
        }
    }

    /** Takes what was read off the ranges, and tells whether there was any. */
    private boolean poll(
            Map<TopicPartition, Range> left,
            Consumer<ConsumerRecord<byte[], byte[]>> action,
            Predicate<TopicPartition> enough) {
        ConsumerRecords<byte[], byte[]> records;
        try {
            records = consumer.poll(POLL);
        } catch (OffsetOutOfRangeException e) {
            // Retention may delete the oldest records while they are read.
            for (Map.Entry<TopicPartition, Range> now : ranges(e.partitions()).entrySet()) {
                if (now.getValue().start()
                        <= e.offsetOutOfRangePartitions().getOrDefault(now.getKey(), Long.MAX_VALUE)) {
                    throw e;
                }
                consumer.seek(now.getKey(), now.getValue().start());
            }
            records = ConsumerRecords.empty();
        }
        boolean moved = false;
        for (Map.Entry<TopicPartition, Range> log : Map.copyOf(left).entrySet()) {
            Range range = log.getValue();
            for (ConsumerRecord<byte[], byte[]> record : records.records(log.getKey())) {
                if (record.offset() < range.end()) {
                    action.accept(record);
                }
            }
            Range rest = range.from(consumer.position(log.getKey()));
            moved |= rest.start() > range.start();
            if (rest.size() > 0 && !enough.test(log.getKey())) {
                left.put(log.getKey(), rest);
            } else {
                left.remove(log.getKey());
                consumer.pause(List.of(log.getKey()));
            }
        }
        return moved;
    }

    private Failure failure(Collection<TopicPartition> partitions, KafkaException cause) {
        return cluster.failure(
                "read "
                        + partitions.stream()
                                .map(TopicPartition::topic)
                                .distinct()
                                .collect(Collectors.joining(", ")),
                cause);
    }

    @Override
    public void close() {
        consumer.close();
    }
}
