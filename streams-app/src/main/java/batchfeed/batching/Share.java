package batchfeed.batching;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;

/**
 * One pool's part in one window's batches.
 *
 * @param configured the config's share when {@code asked} was set; a live change holds until that differs
 * @param owed the tokens that the next window must draw on top, or under 0, fewer
 * @param fallsShort whether the last window got less than its share
 * @param lacksRoom whether that was for want of {@code window.max-bytes}, and not of sentences
 * @param bulk the bytes to a token of the last draws, as a multiple of the fresh sentences'
 */
public record Share(
        String pool,
        double configured,
        double asked,
        double owed,
        int size,
        boolean fallsShort,
        boolean lacksRoom,
        double bulk) {
    public static Share read(AvroInput in) {
        return new Share(
                in.string(),
                in.decimal(),
                in.decimal(),
                in.decimal(),
                in.integer(),
                in.bool(),
                in.bool(),
                in.decimal());
    }

    public void writeTo(AvroOutput out) {
        out.string(pool)
                .decimal(configured)
                .decimal(asked)
                .decimal(owed)
                .number(size)
                .bool(fallsShort)
                .bool(lacksRoom)
                .decimal(bulk);
    }
}
