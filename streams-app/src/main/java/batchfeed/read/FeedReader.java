package batchfeed.read;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.FeedDescription;
import batchfeed.record.Batch;
import batchfeed.record.Rejected;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a feed has committed, from the oldest record on, without a consumer group and without what is forgotten.
 * Not thread-safe.
 *
 * <pre>{@code
 * try (FeedReader reader = FeedReader.batches(cluster, config, Until.END, Terminal::tell)) {
 *     while (!reader.finished()) {
 *         if (reader.next(Duration.ofSeconds(1)) instanceof FeedReader.BatchItem item) { ... }
 *     }
 * }
 * }</pre>
 */
public interface FeedReader extends AutoCloseable {
    enum Until {
        /** Follows the feed for ever. */
        FOREVER,
        /** Stops after the first end; of rejected records, after those that exist once there is an end. */
        END,
        /** Stops at what was there when the reader was opened. */
        IDLE
    }

    sealed interface Item {}

    record BatchItem(Batch.Numbered numbered) implements Item {}

    /** The feed's {@code count}-th end, from 1. */
    record EndItem(long count) implements Item {}

    /** @param offset its place in the rejected topic */
    record RejectedItem(Rejected rejected, long offset) implements Item {}

    /**
     * Batches in the order of their numbers, and ends in their places between them.
     *
     * @param notices takes a line when retention has removed the beginning, or the broker goes away
     * @throws Failure if the feed has never run
     */
    static FeedReader batches(Cluster cluster, FeedConfig config, Until until, Consumer<String> notices) {
        return batches(cluster, config, 0, until, notices);
    }

    /** From the batch of this number on. */
    static FeedReader batches(Cluster cluster, FeedConfig config, long from, Until until, Consumer<String> notices) {
        int partitions = FeedDescription.read(cluster, config).batchPartitions();
        return Remembered.of(cluster, config, () -> {
            Map<TopicPartition, Long> starts = new HashMap<>();
            if (from > 0) {
                try (TopicScan scan = new TopicScan(cluster)) {
                    BatchIndex index = new BatchIndex(scan, config.topics(), partitions);
                    index.logs().forEach(log -> starts.put(log, index.offsetOf(log, from)));
                }
            }
            return new BatchSequence(
                    new PartitionQueues(cluster, config.topics().batches(), starts, notices),
                    partitions,
                    from,
                    until,
                    notices);
        });
    }

    /** Rejected records, otherwise as {@link #batches}. */
    static FeedReader rejected(Cluster cluster, FeedConfig config, Until until, Consumer<String> notices) {
        FeedDescription.read(cluster, config);
        return Remembered.of(cluster, config, () -> new RejectedRecords(cluster, config.topics(), until, notices));
    }

    /** The next item; null if none came within {@code wait}, or the reader has finished. */
    @Nullable
    Item next(Duration wait);

    boolean finished();

    /** Hands over every item until the reader has finished. */
    default void forEach(Consumer<Item> action) {
        while (!finished()) {
            Item item = next(Duration.ofSeconds(1));
            if (item != null) {
                action.accept(item);
            }
        }
    }

    @Override
    void close();
}
