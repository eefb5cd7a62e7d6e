package batchfeed.read;

import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** A topic's partitions as queues, from their oldest records on. A queue is refilled only when it is empty. */
final class PartitionQueues implements AutoCloseable {
    private static final Duration SILENCE_BEFORE_CHECK = Duration.ofSeconds(10);

    private final Cluster cluster;
    private final String topic;
    private final Consumer<String> notices;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final List<TopicPartition> partitions;
    private final List<Deque<ConsumerRecord<byte[], byte[]>>> queues = new ArrayList<>();
    private final Map<TopicPartition, Long> oldest;
    private Map<TopicPartition, Long> stops = Map.of();
    private long lastHeard = System.nanoTime();
    private boolean silent;

    /** @param starts where to begin in place of the oldest record */
    PartitionQueues(Cluster cluster, String topic, Map<TopicPartition, Long> starts, Consumer<String> notices) {
        this.cluster = cluster;
        this.topic = topic;
        this.notices = notices;
        consumer = cluster.consumer();
        try {
            partitions = IntStream.range(0, consumer.partitionsFor(topic).size())
                    .mapToObj(i -> new TopicPartition(topic, i))
                    .toList();
            consumer.assign(partitions);
            oldest = new HashMap<>(consumer.beginningOffsets(partitions));
            starts.forEach((partition, start) -> oldest.merge(partition, start, Math::max));
        } catch (KafkaException e) {
            consumer.close();
            throw cluster.failure("read " + topic, e);
        }
        if (partitions.isEmpty()) {
            consumer.close();
            throw new Failure("the feed's topic " + topic + " has been deleted");
        }
        oldest.forEach(consumer::seek);
        partitions.forEach(unused -> queues.add(new ArrayDeque<>()));
    }

    int count() {
        return partitions.size();
    }

    boolean lostItsBeginning(int partition) {
        return oldest.getOrDefault(partitions.get(partition), 0L) > 0;
    }

    /** Reads no further than what is committed now. */
    void stopAtPresent() {
        try {
            stopAt(consumer.endOffsets(partitions));
        } catch (KafkaException e) {
            throw cluster.failure("read " + topic, e);
        }
    }

    void stopAt(Map<TopicPartition, Long> offsets) {
        stops = offsets;
    }

    List<TopicPartition> partitions() {
        return partitions;
    }

    Deque<ConsumerRecord<byte[], byte[]>> queue(int partition) {
        return queues.get(partition);
    }

    boolean exhausted(int partition) {
        return queue(partition).isEmpty() && consumer.position(partitions.get(partition)) >= stop(partition);
    }

    void fill(Duration wait) {
        consumer.resume(partitions);
        consumer.pause(partitions.stream()
                .filter(one -> !queue(one.partition()).isEmpty() || exhausted(one.partition()))
                .toList());
        try {
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(wait)) {
                lastHeard = System.nanoTime();
                if (record.offset() < stop(record.partition())) {
                    queue(record.partition()).add(record);
                }
            }
            if (System.nanoTime() - lastHeard > SILENCE_BEFORE_CHECK.toNanos()) {
                checkStillThere();
            }
        } catch (OffsetOutOfRangeException e) {
            throw new Failure(
                    "the records that were next in " + topic + " have been deleted, by retention, trim or a reset", e);
        } catch (KafkaException e) {
            throw cluster.failure("read " + topic, e);
        }
    }

    // A consumer cannot tell an idle topic from a dead broker without asking.
    private void checkStillThere() {
        try {
            if (!consumer.listTopics(SILENCE_BEFORE_CHECK).containsKey(topic)) {
                throw new Failure("the feed's topic " + topic + " has been deleted");
            }
            silent = false;
        } catch (TimeoutException e) {
            if (!stops.isEmpty()) {
                throw e;
            }
            if (!silent) {
                notices.accept("Kafka at " + cluster.bootstrap() + " has stopped answering; waiting for it");
            }
            silent = true;
        }
        lastHeard = System.nanoTime();
    }

    private long stop(int partition) {
        return stops.getOrDefault(partitions.get(partition), Long.MAX_VALUE);
    }

    @Override
    public void close() {
        consumer.close();
    }
}
