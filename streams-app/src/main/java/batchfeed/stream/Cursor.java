package batchfeed.stream;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last record that was taken from a partition. Kafka hands records out again when it has forgotten the group's
 * offsets, as it does after days without a member. Offsets alone cannot tell those from new ones, because a log that has
 * lost its tail gives its offsets out again; but it does so under a higher leader epoch.
 */
record Cursor(int leaderEpoch, long offset) {
    static final int UNKNOWN_EPOCH = -1;
    static final Cursor START = new Cursor(UNKNOWN_EPOCH, -1);

    private static final Logger LOG = LoggerFactory.getLogger(Cursor.class);

    static Cursor at(ConsumerRecord<?, ?> record) {
        return new Cursor(record.leaderEpoch().orElse(UNKNOWN_EPOCH), record.offset());
    }

    static Cursor read(AvroInput in) {
        return new Cursor(in.integer(), in.number());
    }

    AvroOutput writeTo(AvroOutput out) {
        return out.number(leaderEpoch).number(offset);
    }

    /** Whether a record at that place is new. */
    boolean admits(Cursor next, String topic, int partition) {
        if (leaderEpoch == UNKNOWN_EPOCH || next.leaderEpoch == UNKNOWN_EPOCH || next.leaderEpoch == leaderEpoch) {
            return next.offset > offset;
        }
        if (next.leaderEpoch > leaderEpoch && next.offset <= offset) {
            LOG.warn(
                    "{} lost offsets {} to {} of partition {} after the feed had taken them. Those sentences are still batched, and so are the new ones at the same offsets",
                    topic,
                    next.offset,
                    offset,
                    partition);
        }
        return next.leaderEpoch > leaderEpoch;
    }
}
