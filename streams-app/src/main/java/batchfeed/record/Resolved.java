package batchfeed.record;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.jspecify.annotations.Nullable;

/** A record that some release of the feed wrote, as Avro resolves it to today's schema. */
record Resolved(GenericRecord record) {
    /** @throws BadSentence if the bytes do not fit the schema of that version */
    static Resolved read(byte[] bytes, int start, int version, Function<Schemas, Schema> which) {
        GenericDatumReader<GenericRecord> reader = new GenericDatumReader<>(
                which.apply(Schemas.of(version)), which.apply(Schemas.of(Schemas.VERSION)), GenericData.get());
        try {
            return new Resolved(
                    reader.read(null, DecoderFactory.get().binaryDecoder(bytes, start, bytes.length - start, null)));
        } catch (IOException | AvroRuntimeException | IndexOutOfBoundsException | UnsupportedOperationException e) {
            throw AvroInput.malformed(e.toString());
        }
    }

    boolean has(String field) {
        return record.get(field) != null;
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The schema fixes each field's type.
    <T> T get(String field) {
        return (T) record.get(field);
    }

    String string(String field) {
        return record.get(field).toString();
    }

    List<@Nullable String> strings(String field) {
        List<@Nullable String> strings = new ArrayList<>();
        this.<List<?>>get(field).forEach(item -> strings.add(Objects.toString(item, null)));
        return strings;
    }

    int[] ints(String field) {
        return this.<List<Integer>>get(field).stream()
                .mapToInt(Integer::intValue)
                .toArray();
    }

    byte[] bytes(String field) {
        ByteBuffer buffer = get(field);
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }

    /** The fields of a {@link Sentence}. */
    Sentence sentence() {
        return new Sentence(
                Field.ALL.stream().map(field -> plain(record.get(field.name()))).toArray());
    }

    private static @Nullable Object plain(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return items.stream().map(Resolved::plain).toList();
        }
        if (value instanceof GenericRecord segment) {
            return new Sentence.Segment(segment.get("text").toString(), (Boolean) segment.get("train"));
        }
        if (value instanceof Map<?, ?> numbers) {
            Map<String, Object> byName = new TreeMap<>();
            numbers.forEach((name, number) -> byName.put(name.toString(), number));
            return byName;
        }
        return value instanceof CharSequence text ? text.toString() : value;
    }
}
