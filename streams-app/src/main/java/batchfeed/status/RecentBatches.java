package batchfeed.status;

import batchfeed.config.Topics;
import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Written;
import batchfeed.record.Batch;
import java.time.Instant;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A sample of a feed's newest batches.
 *
 * @param newest when the last of them was written, in ISO 8601, or null if there are none
 */
public record RecentBatches(
        int batches,
        long sentences,
        long realTokens,
        long padding,
        long truncated,
        @Nullable String newest) {
    static final RecentBatches NONE = new RecentBatches(0, 0, 0, 0, 0, null);

    private static final int MOST_OFFSETS = 1024;
    private static final long ENOUGH_BYTES = 8_000_000;

    /** Samples the first partition, which holds a fair share: batches are dealt out in turn. */
    static RecentBatches read(TopicScan scan, Topics topics) {
        for (int offsets = 16; ; offsets *= 4) {
            Sum sum = new Sum();
            boolean whole = scan.last(new TopicPartition(topics.batches(), 0), offsets, sum::add);
            if (whole || offsets >= MOST_OFFSETS || sum.bytes >= ENOUGH_BYTES) {
                return sum.total;
            }
        }
    }

    private static final class Sum {
        private RecentBatches total = NONE;
        private long bytes;

        void add(ConsumerRecord<byte[], byte[]> record) {
            if (record.value() != null) {
                Batch batch = Written.batch(record).batch();
                bytes += record.value().length;
                total = new RecentBatches(
                        total.batches() + 1,
                        total.sentences() + batch.sentences(),
                        total.realTokens() + batch.realTokens(),
                        total.padding() + batch.padding(),
                        total.truncated() + batch.truncated(),
                        Instant.ofEpochMilli(record.timestamp()).toString());
            }
        }
    }
}
