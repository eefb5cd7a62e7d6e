package batchfeed.read;

import batchfeed.config.Stages;
import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Written;
import batchfeed.record.Batch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** What part of the real tokens in a feed's newest batches each pool gave. */
public final class AchievedShares {
    private static final int MOST_OFFSETS = 1024;
    private static final long ENOUGH_BYTES = 16_000_000;

    private final Set<String> pools;
    private final Map<String, Long> drawnTokens = new HashMap<>();
    private long tokens;
    private long bytes;
    private int batches;

    private AchievedShares(Set<String> pools) {
        this.pools = pools;
    }

    public static AchievedShares read(Cluster cluster, Topics topics, Set<String> pools) {
        try (TopicScan scan = new TopicScan(cluster)) {
            List<TopicPartition> partitions = scan.partitions(topics.batches());
            for (int offsets = 16; ; offsets *= 4) {
                AchievedShares sum = new AchievedShares(pools);
                boolean whole = true;
                for (TopicPartition partition : partitions) {
                    whole &= scan.last(partition, offsets, sum::add);
                }
                if (whole || offsets * partitions.size() >= MOST_OFFSETS || sum.bytes >= ENOUGH_BYTES) {
                    return sum;
                }
            }
        }
    }

    public int batches() {
        return batches;
    }

    /** NaN if there are no batches. */
    public double of(String pool) {
        return (double) drawnTokens.getOrDefault(pool, 0L) / tokens;
    }

    private void add(ConsumerRecord<byte[], byte[]> record) {
        if (record.value() == null) {
            return;
        }
        Batch batch = Written.batch(record).batch();
        batches++;
        bytes += record.value().length;
        tokens += batch.realTokens();
        for (int row = 0; row < batch.drawn().size(); row++) {
            if (batch.drawn().get(row)) {
                String source = batch.sources().get(row);
                drawnTokens.merge(
                        source != null && pools.contains(source) ? source : Stages.REPLAY,
                        (long) batch.lengths()[row],
                        Long::sum);
            }
        }
    }
}
