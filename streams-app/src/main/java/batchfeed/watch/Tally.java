package batchfeed.watch;

import batchfeed.drift.Sample;
import batchfeed.history.Period;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;

/**
 * What one window has put out since its last tally.
 *
 * @param period without batch numbers and drift, which a window does not know
 * @param fingerprint what the sample's ids mean
 */
record Tally(Period period, String fingerprint, Sample sample) {
    byte[] encode() {
        AvroOutput out = new AvroOutput(sample.bytes().length + 1024);
        period.writeTo(out);
        sample.writeTo(out.string(fingerprint));
        return out.toBytes();
    }

    static Tally decode(byte[] bytes) {
        AvroInput in = new AvroInput(bytes, 0);
        return new Tally(Period.read(in), in.string(), Sample.read(in));
    }
}
