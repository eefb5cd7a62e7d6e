package batchfeed.batching;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;

/**
 * One pool's part in one window's batches.
 *
 * @param configured the config's share when {@code asked} was set; a live change holds until that differs
 * @param owed the tokens that the next window must draw on top, or under 0, fewer
 * @param fallsShort whether the last window got less than its share
 */
public record Share(String pool, double configured, double asked, double owed, int size, boolean fallsShort) {
    public static Share read(AvroInput in) {
        return new Share(in.string(), in.decimal(), in.decimal(), in.decimal(), in.integer(), in.bool());
    }

    public void writeTo(AvroOutput out) {
        out.string(pool)
                .decimal(configured)
                .decimal(asked)
                .decimal(owed)
                .number(size)
                .bool(fallsShort);
    }
}
