package batchfeed.history;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;

/**
 * The fresh sentences have changed.
 *
 * @param batch how far the feed had come when that was certain
 * @param time in Unix milliseconds
 * @param what one line on what moved most; it quotes users' tokens and labels
 */
public record Alarm(long batch, long time, String what) {
    void writeTo(AvroOutput out) {
        out.number(batch).number(time).string(what);
    }

    static Alarm read(AvroInput in) {
        return new Alarm(in.number(), in.number(), in.string());
    }
}
