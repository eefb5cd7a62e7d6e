package batchfeed.protocol;

import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Failure;
import batchfeed.record.BadSentence;
import batchfeed.record.Batch;
import batchfeed.record.BatchAvro;
import batchfeed.record.Rejected;
import batchfeed.record.Schemas;
import batchfeed.registry.WireFormat;
import java.util.function.BiFunction;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;

/** Reads the batches and rejects that any release wrote. A header names their version, so that needs no registry. */
public final class Written {
    private static final String VERSION_HEADER = "batchfeed-version";

    private Written() {}

    public static void addVersion(Headers headers) {
        HeaderText.add(headers, VERSION_HEADER, Schemas.VERSION);
    }

    public static int version(ConsumerRecord<byte[], byte[]> record) {
        return Math.max(1, NumberUtils.toInt(HeaderText.of(record.headers(), VERSION_HEADER)));
    }

    public static Batch.Numbered batch(ConsumerRecord<byte[], byte[]> record) {
        return read(record, (value, version) -> BatchAvro.decode(value, WireFormat.HEADER_BYTES, version));
    }

    public static Rejected rejected(ConsumerRecord<byte[], byte[]> record) {
        return read(record, (value, version) -> Rejected.decode(value, WireFormat.HEADER_BYTES, version));
    }

    private static <T> T read(ConsumerRecord<byte[], byte[]> record, BiFunction<byte[], Integer, T> decoder) {
        try {
            return decoder.apply(requireNonNullElse(record.value(), new byte[0]), version(record));
        } catch (BadSentence e) {
            throw new Failure(record.topic() + " holds a record that no feed wrote, at offset " + record.offset(), e);
        }
    }
}
