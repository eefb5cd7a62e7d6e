package batchfeed.protobuf;

import static batchfeed.protobuf.ProtoInput.DELIMITED;
import static batchfeed.protobuf.ProtoInput.EIGHT_BYTES;
import static batchfeed.protobuf.ProtoInput.FOUR_BYTES;
import static batchfeed.protobuf.ProtoInput.VARINT;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** What a field holds, with its number in a descriptor and its wire type. */
enum Kind {
    DOUBLE(1, EIGHT_BYTES),
    FLOAT(2, FOUR_BYTES),
    INT64(3, VARINT),
    UINT64(4, VARINT),
    INT32(5, VARINT),
    FIXED64(6, EIGHT_BYTES),
    FIXED32(7, FOUR_BYTES),
    BOOL(8, VARINT),
    STRING(9, DELIMITED),
    BYTES(12, DELIMITED),
    UINT32(13, VARINT),
    SFIXED32(15, FOUR_BYTES),
    SFIXED64(16, EIGHT_BYTES),
    SINT32(17, VARINT),
    SINT64(18, VARINT),
    MESSAGE(11, DELIMITED),
    ENUM(14, VARINT),
    /** A type of Google's or Confluent's that no reference defines, as registries have those built in. */
    OPAQUE(-1, DELIMITED);

    final int code;
    final int wireType;
    final String keyword = name().toLowerCase(Locale.ROOT);

    Kind(int code, int wireType) {
        this.code = code;
        this.wireType = wireType;
    }

    static Optional<Kind> scalarNamed(String name) {
        return Arrays.stream(values())
                .filter(kind -> kind.isScalar() && kind.keyword.equals(name))
                .findFirst();
    }

    static Optional<Kind> scalarWithCode(int code) {
        return Arrays.stream(values())
                .filter(kind -> kind.isScalar() && kind.code == code)
                .findFirst();
    }

    private boolean isScalar() {
        return this != MESSAGE && this != ENUM && this != OPAQUE;
    }
}
