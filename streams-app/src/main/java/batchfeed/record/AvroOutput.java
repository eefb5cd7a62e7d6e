package batchfeed.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import org.apache.avro.io.BinaryData;
import org.jspecify.annotations.Nullable;

/** A growing buffer of Avro's binary encoding, for records that are written field by field on the hot path. */
public final class AvroOutput {
    private static final int LONGEST_NUMBER = 10;

    private byte[] buffer;
    private int size;

    public AvroOutput(int capacity) {
        buffer = new byte[capacity];
    }

    /** Writes an int or a long: Avro encodes them alike. */
    public AvroOutput number(long value) {
        reserve(LONGEST_NUMBER);
        size += BinaryData.encodeLong(value, buffer, size);
        return this;
    }

    public AvroOutput decimal(double value) {
        reserve(Double.BYTES);
        size += BinaryData.encodeDouble(value, buffer, size);
        return this;
    }

    public AvroOutput bool(boolean value) {
        reserve(1);
        size += BinaryData.encodeBoolean(value, buffer, size);
        return this;
    }

    public AvroOutput string(String value) {
        return bytes(value.getBytes(UTF_8));
    }

    /** Writes the branch of a union with null, and tells whether a value must follow. */
    public boolean present(@Nullable Object value) {
        number(value == null ? 0 : 1);
        return value != null;
    }

    public AvroOutput optionalString(@Nullable String value) {
        return value == null ? number(0) : number(1).string(value);
    }

    public AvroOutput bytes(byte[] value) {
        return number(value.length).raw(value);
    }

    /** Appends bytes that are already encoded. */
    public AvroOutput raw(byte[] value) {
        reserve(value.length);
        System.arraycopy(value, 0, buffer, size, value.length);
        size += value.length;
        return this;
    }

    /** Writes an array or a map as one block. */
    public <T> AvroOutput array(Collection<T> items, Consumer<T> writer) {
        if (!items.isEmpty()) {
            number(items.size());
            items.forEach(writer);
        }
        return number(0);
    }

    AvroOutput strings(List<String> items) {
        if (!(items instanceof Utf8List encoded) || items.isEmpty()) {
            return array(items, this::string);
        }
        number(items.size());
        reserve(encoded.span() + LONGEST_NUMBER * items.size());
        for (int item = 0; item < items.size(); item++) {
            int length = encoded.end(item) - encoded.start(item);
            size += BinaryData.encodeInt(length, buffer, size);
            System.arraycopy(encoded.bytes(), encoded.start(item), buffer, size, length);
            size += length;
        }
        return number(0);
    }

    public AvroOutput ints(int[] items) {
        if (items.length > 0) {
            number(items.length);
            for (int item : items) {
                number(item);
            }
        }
        return number(0);
    }

    public AvroOutput longs(long[] items) {
        if (items.length > 0) {
            number(items.length);
            for (long item : items) {
                number(item);
            }
        }
        return number(0);
    }

    public int size() {
        return size;
    }

    public void clear() {
        size = 0;
    }

    public byte[] toBytes() {
        return Arrays.copyOf(buffer, size);
    }

    private void reserve(int bytes) {
        if (size + bytes > buffer.length) {
            buffer = Arrays.copyOf(buffer, Math.max(size + bytes, buffer.length * 2));
        }
    }
}
