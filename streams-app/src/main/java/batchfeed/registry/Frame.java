package batchfeed.registry;

import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Where a posted record names its schema: in a header, or else before its body.
 *
 * @param bytes the header's or the record's value
 * @param idEnd where the id ends in them; Protobuf's message indexes follow
 */
record Frame(SchemaId id, byte[] bytes, int idEnd, boolean isHeader) {
    static final String HEADER = "__value_schema_id";

    private static final int GUID_BYTES = 17;

    /** Null if the record names none. */
    static @Nullable Frame of(byte[] value, Headers headers) {
        Header header = headers.lastHeader(HEADER);
        if (header == null || header.value() == null) {
            return read(value, false);
        }
        Frame frame = read(header.value(), true);
        if (frame == null) {
            throw new BadSentence(Reason.UNDECODABLE, "the header " + HEADER + " holds no schema id");
        }
        return frame;
    }

    private static @Nullable Frame read(byte[] bytes, boolean isHeader) {
        if (WireFormat.isFramed(bytes)) {
            return new Frame(SchemaId.of(WireFormat.schemaId(bytes)), bytes, WireFormat.HEADER_BYTES, isHeader);
        }
        if (bytes.length < GUID_BYTES || bytes[0] != 1) {
            return null;
        }
        ByteBuffer guid = ByteBuffer.wrap(bytes, 1, GUID_BYTES - 1);
        return new Frame(SchemaId.of(new UUID(guid.getLong(), guid.getLong())), bytes, GUID_BYTES, isHeader);
    }

    /** In the record's value, if no indexes follow the id. */
    int bodyStart() {
        return isHeader ? 0 : idEnd;
    }
}
