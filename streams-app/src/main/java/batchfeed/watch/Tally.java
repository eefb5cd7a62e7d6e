package batchfeed.watch;

import batchfeed.drift.Sample;
import batchfeed.history.Period;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import java.nio.ByteBuffer;

/**
 * What one window has put out since its last tally.
 *
 * @param period without batch numbers and drift, which a window does not know
 * @param fingerprint what the sample's ids mean
 */
record Tally(Period period, String fingerprint, Sample sample) {
    byte[] encode() {
        AvroOutput out = new AvroOutput(256);
        period.writeTo(out);
        byte[] head = out.string(fingerprint).toBytes();
        ByteBuffer all = ByteBuffer.allocate(Integer.BYTES + head.length + sample.bytes());
        sample.writeTo(all.putInt(head.length).put(head));
        return all.array();
    }

    static Tally decode(byte[] bytes) {
        ByteBuffer all = ByteBuffer.wrap(bytes);
        AvroInput in = new AvroInput(bytes, Integer.BYTES);
        return new Tally(Period.read(in), in.string(), new Sample(all.position(Integer.BYTES + all.getInt(0))));
    }
}
