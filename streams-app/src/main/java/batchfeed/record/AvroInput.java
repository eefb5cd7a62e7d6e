package batchfeed.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Wording;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads Avro's binary encoding from bytes that nobody vouches for. Unlike Avro's own decoder it checks each claimed
 * length against the bytes that are left before it allocates, and refuses text that is not UTF-8.
 *
 * <p>Every method throws {@link BadSentence} on malformed input.
 */
public final class AvroInput {
    private final byte[] bytes;
    private int position;

    public AvroInput(byte[] bytes, int start) {
        this.bytes = bytes;
        this.position = start;
    }

    public long number() {
        if (position < bytes.length && bytes[position] >= 0) {
            long small = bytes[position++];
            return (small >>> 1) ^ -(small & 1);
        }
        return longNumber();
    }

    private long longNumber() {
        long zigzag = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            byte next = bytes[take(1)];
            zigzag |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return (zigzag >>> 1) ^ -(zigzag & 1);
            }
        }
        throw malformed("a number never ends");
    }

    public int integer() {
        long value = number();
        if (value != (int) value) {
            throw malformed("an int is out of range");
        }
        return (int) value;
    }

    public double decimal() {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getDouble(take(Double.BYTES));
    }

    public boolean bool() {
        return bytes[take(1)] != 0;
    }

    /** Reads the branch of a union with null, and tells whether a value follows. */
    public boolean present() {
        long branch = number();
        if (branch != 0 && branch != 1) {
            throw malformed("a union has no branch " + branch);
        }
        return branch == 1;
    }

    public String string() {
        int start = take(number());
        return string(start, position - start);
    }

    /** Reads an array of strings, and leaves them where they are. */
    Utf8List strings(int mostItems) {
        int first = position;
        int[] bounds = {};
        int filled = 0;
        for (int count = block(0, mostItems); count != 0; count = block(filled / 2, mostItems)) {
            if (filled + 2 * count > bounds.length) {
                bounds = Arrays.copyOf(bounds, Math.max(filled + 2 * count, 2 * bounds.length));
            }
            for (int i = 0; i < count; i++) {
                bounds[filled++] = take(number());
                bounds[filled++] = position;
            }
        }
        if (!isAscii(first, position)) {
            for (int i = 0; i < filled; i += 2) {
                if (!isAscii(bounds[i], bounds[i + 1])) {
                    string(bounds[i], bounds[i + 1] - bounds[i]); // Only to refuse it if it is not UTF-8.
                }
            }
        }
        return new Utf8List(bytes, bounds, filled / 2);
    }

    private boolean isAscii(int from, int to) {
        int signs = 0;
        for (int i = from; i < to; i++) {
            signs |= bytes[i];
        }
        return signs >= 0;
    }

    private String string(int start, int length) {
        String text = new String(bytes, start, length, UTF_8);
        // The fast constructor turns bad bytes into U+FFFD, so only text that holds one needs the strict decoder.
        if (text.indexOf('\uFFFD') >= 0) {
            try {
                return UTF_8.newDecoder()
                        .decode(ByteBuffer.wrap(bytes, start, length))
                        .toString();
            } catch (CharacterCodingException e) {
                throw malformed("a string is not UTF-8");
            }
        }
        return text;
    }

    public @Nullable String optionalString() {
        return present() ? string() : null;
    }

    public long[] longs() {
        return array(Integer.MAX_VALUE, this::number).stream()
                .mapToLong(Long::longValue)
                .toArray();
    }

    public byte[] bytes() {
        return fixed(number());
    }

    public byte[] fixed(long length) {
        int start = take(length);
        return Arrays.copyOfRange(bytes, start, position);
    }

    /** Reads the blocks of an array or a map. */
    public <T extends @Nullable Object> List<T> array(int mostItems, Supplier<T> reader) {
        List<T> items = new ArrayList<>(0);
        for (int count = block(0, mostItems); count != 0; count = block(items.size(), mostItems)) {
            items = items.isEmpty() ? new ArrayList<>(count) : items;
            for (int i = 0; i < count; i++) {
                items.add(reader.get());
            }
        }
        return items;
    }

    /** Reads the head of a block, and gives its count of items: 0 at the array's end. */
    private int block(int itemsSoFar, int mostItems) {
        long count = number();
        if (count < 0) {
            count = -count;
            number(); // the block's size in bytes
        }
        if (count < 0 || count > bytes.length - position) {
            throw malformed("a list claims more items than the record has bytes");
        }
        if (itemsSoFar + count > mostItems) {
            throw new BadSentence(Reason.TOO_LARGE, "a list has over " + Wording.count(mostItems, "item"));
        }
        return (int) count;
    }

    public boolean atEnd() {
        return position == bytes.length;
    }

    public void expectEnd() {
        if (!atEnd()) {
            throw malformed("bytes follow the record");
        }
    }

    private int take(long length) {
        if (length < 0 || length > bytes.length - position) {
            throw malformed("it ends before a value that it announces");
        }
        int start = position;
        position += (int) length;
        return start;
    }

    static BadSentence malformed(String why) {
        return new BadSentence(Reason.UNDECODABLE, "the record is not valid Avro: " + why);
    }
}
