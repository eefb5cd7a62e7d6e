package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What the topology needs when sentences pass the intake. A feed that has had a stage keeps that topology, since its
 * stores and topics may still hold sentences.
 *
 * @param funnelled whether they reach the intake through a topic, as they must from more than one partition
 * @param first where the windows had come to when the intake took over
 * @param inputIds Kafka's id of each input topic
 */
record Staging(boolean funnelled, IntakeProgress first, TopicEnds topicEnds, Map<String, String> inputIds) {
    static final String FUNNEL = "intake";

    private static final Duration RECHECK = Duration.ofMillis(500);

    /** Null for a feed that has never had a stage. */
    static @Nullable Staging of(
            FeedConfig config, Cluster cluster, int partitions, TopicEnds topicEnds, Map<String, String> inputIds) {
        Topics topics = config.topics();
        try (TopicScan scan = new TopicScan(cluster)) {
            List<TopicPartition> changelog = scan.partitions(FeedTopology.changelog(topics, StoredIntake.STORE));
            if (!config.stages().anyIsOn() && changelog.isEmpty()) {
                return null;
            }
            boolean funnelled = partitions > 1
                    || !topics.inputs().isEmpty()
                    || !scan.partitions(FeedTopology.relay(topics, FUNNEL)).isEmpty();
            Map<TopicPartition, Cursor> cursors = new HashMap<>();
            long[] ends = new long[partitions];
            if (StageStatus.waiting(scan, topics).isEmpty()) {
                OpenWindows.states(scan, topics)
                        .forEach((partition, state) ->
                                cursors.put(new TopicPartition(topics.sentences(), partition), state.cursor()));
                ends = endsSoFar(cluster, scan, topics, partitions, topicEnds);
            }
            return new Staging(funnelled, new IntakeProgress(cursors, ends), topicEnds, inputIds);
        }
    }

    /** What the intake keeps a partition's cursor under. An input's has the topic's id, so one that is made anew has none yet. */
    TopicPartition cursorKey(TopicPartition partition) {
        String id = inputIds.get(partition.topic());
        return id == null ? partition : new TopicPartition(partition.topic() + "@" + id, partition.partition());
    }

    /** Those that the sequencer has counted, and those on their way to it. */
    private static long[] endsSoFar(
            Cluster cluster, TopicScan scan, Topics topics, int partitions, TopicEnds topicEnds) {
        AtomicReference<Sequencer.Counts> stored = new AtomicReference<>(Sequencer.Counts.fresh(partitions));
        scan.all(
                FeedTopology.changelog(topics, Sequencer.STORE),
                record -> stored.set(Sequencer.Counts.decode(record.value())));
        Sequencer.Counts counts = requireNonNull(stored.get());
        String relay = FeedTopology.relay(topics, FeedTopology.UNNUMBERED);
        for (TopicPartition partition : scan.partitions(relay)) {
            long end = requireNonNull(topicEnds.ends(List.of(relay)).get(partition));
            // A killed instance's open transaction would hide what others have committed behind it.
            try (DeadCopies dead = new DeadCopies(cluster, topics.applicationId());
                    KafkaConsumer<byte[], byte[]> consumer = cluster.consumer()) {
                while (requireNonNull(consumer.endOffsets(List.of(partition)).get(partition)) < end) {
                    dead.fence();
                    LockSupport.parkNanos(RECHECK.toNanos());
                }
            }
            scan.last(partition, Long.MAX_VALUE, record -> {
                if (record.offset() > counts.lastOffset()
                        && Emitted.serde()
                                        .deserializer()
                                        .deserialize(relay, record.value())
                                        .kind()
                                == Emitted.Kind.END) {
                    counts.endsByPartition()[ByteBuffer.wrap(record.key()).getInt()]++;
                }
            });
        }
        return counts.endsByPartition();
    }
}
