package batchfeed.record;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.generic.GenericRecord;
import org.apache.commons.lang3.EnumUtils;
import org.jspecify.annotations.Nullable;

/** A batch's Avro body under {@link Schemas#BATCH}. The number comes first, so it can be put on without decoding. */
public final class BatchAvro {

    private BatchAvro() {}

    /** Every field after the number. */
    public static byte[] encodeUnnumbered(Batch batch) {
        int tensorBytes = batch.tensors().stream()
                .mapToInt(tensor -> tensor.data().length)
                .sum();
        AvroOutput out = new AvroOutput(tensorBytes + 12 * batch.rows() + 512);
        out.string(batch.fingerprint());
        out.array(
                batch.tensors(),
                tensor -> out.string(tensor.name())
                        .string(tensor.dtype().numpyName())
                        .ints(tensor.shape())
                        .bytes(tensor.data()));
        out.array(
                batch.strings().entrySet(),
                column -> out.string(column.getKey()).array(column.getValue(), row -> out.array(row, out::string)));
        out.array(batch.ids(), out::optionalString);
        out.ints(batch.partitions()).longs(batch.offsets()).ints(batch.parts()).ints(batch.lengths());
        out.number(batch.padding()).number(batch.truncated()).number(batch.targetCount());
        return out.array(batch.sources(), out::optionalString)
                .array(batch.drawn(), out::bool)
                .array(batch.inputs(), out::optionalString)
                .number(batch.labelCount())
                .toBytes();
    }

    /**
     * Reads the body that begins at {@code start}. Fields that a later release appends are passed over.
     *
     * @throws BadSentence if it is no batch of that version
     */
    public static Batch.Numbered decode(byte[] bytes, int start, int version) {
        Resolved batch = Resolved.read(bytes, start, Math.min(version, Schemas.VERSION), Schemas::batch);
        Map<String, List<List<String>>> strings = new LinkedHashMap<>();
        batch.<Map<Object, List<List<Object>>>>get("strings")
                .forEach((name, rows) -> strings.put(
                        name.toString(),
                        rows.stream()
                                .map(row -> row.stream().map(Object::toString).toList())
                                .toList()));
        List<@Nullable String> ids = batch.strings("ids");
        List<@Nullable String> none = Collections.nCopies(ids.size(), null);
        boolean isOld = batch.strings("sources").isEmpty();
        return new Batch.Numbered(
                batch.get("number"),
                new Batch(
                        batch.string("fingerprint"),
                        batch.<List<GenericRecord>>get("tensors").stream()
                                .map(Resolved::new)
                                .map(BatchAvro::tensor)
                                .toList(),
                        strings,
                        ids,
                        batch.ints("partitions"),
                        batch.<List<Long>>get("offsets").stream()
                                .mapToLong(Long::longValue)
                                .toArray(),
                        batch.ints("parts"),
                        batch.ints("lengths"),
                        batch.get("padding"),
                        batch.get("truncated"),
                        batch.get("target_count"),
                        isOld ? none : batch.strings("sources"),
                        isOld ? Collections.nCopies(ids.size(), false) : List.copyOf(batch.<List<Boolean>>get("drawn")),
                        isOld ? none : batch.strings("inputs"),
                        batch.get("label_count")));
    }

    private static Tensor tensor(Resolved tensor) {
        Dtype dtype = EnumUtils.getEnumIgnoreCase(Dtype.class, tensor.string("dtype"));
        if (dtype == null) {
            throw AvroInput.malformed("a tensor has an unknown dtype");
        }
        return new Tensor(tensor.string("name"), dtype, tensor.ints("shape"), tensor.bytes("data"));
    }
}
