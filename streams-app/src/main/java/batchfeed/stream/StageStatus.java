package batchfeed.stream;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.record.AvroInput;
import batchfeed.store.Space;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What the stages hold, from the ends of their changelogs.
 *
 * @param waiting the halves that wait in the join
 */
public record StageStatus(long waiting, List<PoolStatus> pools) {
    /**
     * @param fallsShort whether some window's last close got less than its share
     * @param lacksRoom whether that was for want of {@code window.max-bytes}
     */
    public record PoolStatus(String name, double asked, long size, boolean fallsShort, boolean lacksRoom) {
        private PoolStatus plus(PoolStatus other) {
            return new PoolStatus(
                    name, asked, size + other.size, fallsShort || other.fallsShort, lacksRoom || other.lacksRoom);
        }
    }

    public static StageStatus read(Cluster cluster, FeedConfig config) {
        return config.stages().anyIsOn() ? read(cluster, config.topics()) : new StageStatus(0, List.of());
    }

    /** Also of stages that the config has since turned off. */
    static StageStatus read(Cluster cluster, Topics topics) {
        try (TopicScan scan = new TopicScan(cluster)) {
            Map<String, PoolStatus> pools = new LinkedHashMap<>();
            OpenWindows.states(scan, topics)
                    .values()
                    .forEach(state -> state.shares()
                            .forEach(share -> pools.merge(
                                    share.pool(),
                                    new PoolStatus(
                                            share.pool(),
                                            share.asked(),
                                            share.size(),
                                            share.fallsShort(),
                                            share.lacksRoom()),
                                    PoolStatus::plus)));
            return new StageStatus(waiting(scan, topics).orElse(0), List.copyOf(pools.values()));
        }
    }

    boolean holdsAny() {
        return waiting > 0 || pools.stream().anyMatch(pool -> pool.size() > 0);
    }

    /** Empty if the intake has committed nothing yet. Each of its transactions has this count near its end. */
    static OptionalLong waiting(TopicScan scan, Topics topics) {
        byte[] key = Space.JOIN_WAITING.key().toBytes();
        AtomicLong waiting = new AtomicLong(-1);
        scan.tails(
                FeedTopology.changelog(topics, StoredIntake.STORE),
                16,
                record -> {
                    if (Arrays.equals(record.key(), key)) {
                        waiting.set(new AvroInput(record.value(), 0).number());
                    }
                },
                partition -> waiting.get() >= 0);
        return waiting.get() < 0 ? OptionalLong.empty() : OptionalLong.of(waiting.get());
    }
}
