package batchfeed.stream;

import batchfeed.record.AvroOutput;
import batchfeed.record.BatchAvro;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** What a window hands on. With several sentence partitions it crosses an internal topic, so its form is versioned. */
record Emitted(Kind kind, byte[] body) {
    /** Stored by ordinal: only append. */
    enum Kind {
        /** The body is a batch without its number. */
        BATCH,
        CLOSED,
        END,
        /** The body is a framed rejected record. */
        REJECTED,
        /** The body tells what the window has put out since its last tally. */
        TALLY
    }

    private static final byte FORMAT = 3;
    private static final int HEADER_BYTES = 2;

    static final Emitted CLOSED = new Emitted(Kind.CLOSED, new byte[0]);
    static final Emitted END = new Emitted(Kind.END, new byte[0]);

    static Serde<Emitted> serde() {
        return Serdes.serdeFrom(
                (topic, value) -> ByteBuffer.allocate(HEADER_BYTES + value.body.length)
                        .put(FORMAT)
                        .put((byte) value.kind.ordinal())
                        .put(value.body)
                        .array(),
                (topic, bytes) -> {
                    int format = StoredFormat.check(bytes[0], FORMAT, topic);
                    Kind kind = Kind.values()[bytes[1]];
                    byte[] body = Arrays.copyOfRange(bytes, HEADER_BYTES, bytes.length);
                    return new Emitted(kind, kind == Kind.BATCH && format == 1 ? fromFirstSchema(body) : body);
                });
    }

    private static byte[] fromFirstSchema(byte[] unnumbered) {
        byte[] numbered =
                new AvroOutput(unnumbered.length + 16).number(0).raw(unnumbered).toBytes();
        return BatchAvro.encodeUnnumbered(BatchAvro.decode(numbered, 0, 1).batch());
    }
}
