package batchfeed.stream;

import static java.util.Objects.requireNonNullElse;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.store.Space;
import batchfeed.store.Store;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * How far the intake has read, and what it has told the windows. Format 1, in Avro's primitives: the format, then the
 * components in order.
 *
 * @param endsSent the end markers that each window has had, some maybe from before the stages were turned on
 * @param labelMarkers those of each sentence partition; the first to bring one more is passed on
 * @param mixMarkers likewise
 */
record IntakeProgress(Map<TopicPartition, Cursor> cursors, long[] endsSent, long[] labelMarkers, long[] mixMarkers) {
    private static final int FORMAT = 1;
    private static final byte[] KEY = Space.INTAKE_PROGRESS.key().toBytes();

    IntakeProgress(Map<TopicPartition, Cursor> cursors, long[] ends) {
        this(cursors, ends, new long[ends.length], new long[ends.length]);
    }

    /** @param first stands in for that of a store which is new; it is not changed */
    static IntakeProgress load(Store store, IntakeProgress first) {
        AvroInput in = new AvroInput(requireNonNullElse(store.get(KEY), first.encode()), 0);
        StoredFormat.check(in.number(), FORMAT, "the intake's store");
        Map<TopicPartition, Cursor> cursors = new HashMap<>();
        in.array(Integer.MAX_VALUE, () -> Map.entry(new TopicPartition(in.string(), in.integer()), Cursor.read(in)))
                .forEach(entry -> cursors.put(entry.getKey(), entry.getValue()));
        return new IntakeProgress(cursors, in.longs(), in.longs(), in.longs());
    }

    void save(Store store) {
        store.put(KEY, encode());
    }

    private byte[] encode() {
        AvroOutput out = new AvroOutput(256).number(FORMAT);
        out.array(
                cursors.entrySet(),
                entry -> entry.getValue()
                        .writeTo(out.string(entry.getKey().topic())
                                .number(entry.getKey().partition())));
        return out.longs(endsSent).longs(labelMarkers).longs(mixMarkers).toBytes();
    }
}
