package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import batchfeed.kafka.Cluster;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Asks the brokers. It connects at the first question, which only the instance that has the intake ever asks. */
final class KafkaTopicEnds implements TopicEnds, AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(50);
    private static final int MOST_POLLS = 20;

    private final Cluster cluster;
    private @Nullable Admin admin;
    private @Nullable KafkaConsumer<byte[], byte[]> consumer;

    KafkaTopicEnds(Cluster cluster) {
        this.cluster = cluster;
    }

    @Override
    public synchronized Map<TopicPartition, Long> ends(List<String> topics) {
        admin = admin == null ? cluster.admin() : admin;
        Map<TopicPartition, OffsetSpec> latest = new HashMap<>();
        cluster.await(admin.describeTopics(topics).allTopicNames(), "describe " + topics)
                .forEach((topic, described) -> described
                        .partitions()
                        .forEach(partition ->
                                latest.put(new TopicPartition(topic, partition.partition()), OffsetSpec.latest())));
        Map<TopicPartition, Long> ends = new HashMap<>();
        cluster.await(admin.listOffsets(latest).all(), "read the ends of " + topics)
                .forEach((partition, end) -> ends.put(partition, end.offset()));
        return ends;
    }

    @Override
    public synchronized boolean isEmpty(TopicPartition partition, long from, long to) {
        consumer = consumer == null ? cluster.consumer() : consumer;
        try {
            consumer.assign(List.of(partition));
            consumer.seek(
                    partition,
                    Math.max(
                            from,
                            requireNonNull(consumer.beginningOffsets(List.of(partition))
                                    .get(partition))));
            for (int polls = 0; polls < MOST_POLLS && consumer.position(partition) < to; polls++) {
                List<ConsumerRecord<byte[], byte[]>> found = consumer.poll(POLL).records(partition);
                if (!found.isEmpty()) {
                    return found.get(0).offset() >= to;
                }
            }
            return consumer.position(partition) >= to;
        } catch (KafkaException e) {
            throw cluster.failure("read " + partition.topic(), e);
        }
    }

    @Override
    public synchronized void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
        if (consumer != null) {
            consumer.close();
        }
    }
}
