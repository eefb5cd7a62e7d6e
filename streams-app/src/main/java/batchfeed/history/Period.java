package batchfeed.history;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import java.util.Map;
import java.util.TreeMap;

/**
 * A stretch of a feed's life. Between two periods it put nothing out.
 *
 * @param start when its first sentence began to wait, but not before the last period's end; in Unix milliseconds
 * @param end when its last window closed
 * @param nextBatch the number after that of its last batch; equal to {@code firstBatch} if it has none
 * @param counts without {@code sources}, {@code labels} and {@code lengths}, which only the total has
 * @param asked each pool's share at the end
 * @param drift its highest drift score
 */
public record Period(
        long start, long end, long firstBatch, long nextBatch, Counts counts, Map<String, Double> asked, double drift) {
    Period plus(Period later) {
        return new Period(
                start,
                Math.max(end, later.end),
                Math.min(firstBatch, later.firstBatch),
                later.nextBatch,
                counts.plus(later.counts).brief(),
                later.asked,
                Math.max(drift, later.drift));
    }

    /** The clocks of a feed's instances may differ, and its windows overlap. */
    Period briefAfter(long time) {
        return new Period(
                Math.max(start, time), Math.max(end, time), firstBatch, nextBatch, counts.brief(), asked, drift);
    }

    public void writeTo(AvroOutput out) {
        out.number(start).number(end).number(firstBatch).number(nextBatch);
        counts.writeTo(out);
        writeShares(out, asked);
        out.decimal(drift);
    }

    public static Period read(AvroInput in) {
        return new Period(
                in.number(), in.number(), in.number(), in.number(), Counts.read(in), readShares(in), in.decimal());
    }

    private static void writeShares(AvroOutput out, Map<String, Double> shares) {
        out.array(shares.entrySet(), share -> out.string(share.getKey()).decimal(share.getValue()));
    }

    private static Map<String, Double> readShares(AvroInput in) {
        Map<String, Double> shares = new TreeMap<>();
        in.array(Integer.MAX_VALUE, () -> shares.merge(in.string(), in.decimal(), Double::sum));
        return shares;
    }
}
