package batchfeed.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32;
import org.apache.avro.generic.GenericRecord;

/** The integer tensors of a batch that Avro's generic reader has decoded. */
final class Tensors {
    private record Tensor(List<?> shape, long[] values) {}

    private final Map<String, Tensor> byName = new TreeMap<>();

    Tensors(GenericRecord batch) {
        for (Object item : (List<?>) batch.get("tensors")) {
            GenericRecord tensor = (GenericRecord) item;
            byName.put(
                    tensor.get("name").toString(),
                    new Tensor(List.copyOf((List<?>) tensor.get("shape")), widened(tensor)));
        }
    }

    long[] values(String name) {
        return byName.get(name).values();
    }

    /** What trainer.py notes for a step on these tensors. */
    int checksum(long number, long epoch) {
        CRC32 crc = new CRC32();
        crc.update((number + " " + epoch).getBytes(UTF_8));
        byName.forEach((name, tensor) -> {
            crc.update((name + " " + tensor.shape()).getBytes(UTF_8));
            ByteBuffer bytes =
                    ByteBuffer.allocate(Long.BYTES * tensor.values().length).order(ByteOrder.LITTLE_ENDIAN);
            bytes.asLongBuffer().put(tensor.values());
            crc.update(bytes);
        });
        return (int) crc.getValue();
    }

    private static long[] widened(GenericRecord tensor) {
        ByteBuffer data = ((ByteBuffer) tensor.get("data")).slice().order(ByteOrder.LITTLE_ENDIAN);
        int width = switch (tensor.get("dtype").toString()) {
            case "int64" -> 8;
            case "int32" -> 4;
            default -> 1;
        };
        long[] values = new long[data.limit() / width];
        Arrays.setAll(values, i -> width == 8 ? data.getLong(i * 8) : width == 4 ? data.getInt(i * 4) : data.get(i));
        return values;
    }
}
