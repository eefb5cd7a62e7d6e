package batchfeed.protobuf;

import batchfeed.record.BadSentence;
import batchfeed.record.Limits;
import batchfeed.record.Reason;

/** Reads Protobuf's binary encoding from a stretch of bytes. Throws {@link BadSentence} on malformed input. */
public final class ProtoInput {
    static final int VARINT = 0;
    static final int EIGHT_BYTES = 1;
    static final int DELIMITED = 2;
    static final int FOUR_BYTES = 5;

    private static final int GROUP_START = 3;
    private static final int GROUP_END = 4;

    /** One value as it lies in the bytes: the bits of a number, or the bounds of anything else. */
    record Piece(int wireType, long bits, int start, int end) {
        /** What a writer leaves out. */
        static Piece zero(int wireType) {
            return new Piece(wireType, 0, 0, 0);
        }
    }

    private final byte[] bytes;
    private final int end;
    private int position;

    public ProtoInput(byte[] bytes, int start) {
        this(bytes, start, bytes.length);
    }

    ProtoInput(byte[] bytes, int start, int end) {
        this.bytes = bytes;
        this.position = start;
        this.end = end;
    }

    public int position() {
        return position;
    }

    boolean hasMore() {
        return position < end;
    }

    /** A field's number, times eight, plus its wire type. */
    long tag() {
        long tag = varint();
        if (tag < 8 || tag > 0xFFFF_FFFFL) {
            throw malformed("a field has the number " + (tag >>> 3));
        }
        return tag;
    }

    /** The value that follows a tag. */
    Piece piece(int wireType) {
        int start = position;
        long bits = 0;
        switch (wireType) {
            case VARINT -> bits = varint();
            case EIGHT_BYTES -> bits = littleEndian(Long.BYTES);
            case FOUR_BYTES -> bits = littleEndian(Integer.BYTES);
            case DELIMITED -> start = take(varint());
            case GROUP_START -> skipGroup();
            default -> throw malformed("a field has the wire type " + wireType);
        }
        return new Piece(wireType, bits, start, position);
    }

    long signedVarint() {
        return unzigzag(varint());
    }

    static long unzigzag(long bits) {
        return (bits >>> 1) ^ -(bits & 1);
    }

    private long varint() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            byte next = bytes[take(1)];
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw malformed("a number never ends");
    }

    private long littleEndian(int length) {
        int start = take(length);
        long value = 0;
        for (int i = length - 1; i >= 0; i--) {
            value = value << 8 | (bytes[start + i] & 0xFF);
        }
        return value;
    }

    private void skipGroup() {
        for (int open = 1; open > 0; ) {
            int wireType = (int) (tag() & 7);
            if (wireType == GROUP_END) {
                open--;
            } else if (wireType != GROUP_START) {
                piece(wireType);
            } else if (++open > Limits.NESTING) {
                throw malformed("groups nest deeper than " + Limits.NESTING + " levels");
            }
        }
    }

    private int take(long length) {
        if (length < 0 || length > end - position) {
            throw malformed("it ends before a value that it announces");
        }
        int start = position;
        position += (int) length;
        return start;
    }

    static BadSentence malformed(String why) {
        return new BadSentence(Reason.UNDECODABLE, "the record is not valid Protobuf: " + why);
    }
}
