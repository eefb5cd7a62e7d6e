package batchfeed.trace;

import batchfeed.record.AvroInput;
import batchfeed.record.Origin;
import batchfeed.registry.WireFormat;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Whose rows a batch holds, read without decoding its tensors. A scan of the whole feed needs no more. */
public record BatchRows(long number, List<@Nullable String> ids, List<Origin> origins, List<Boolean> drawn) {
    /** The fields that every version has come first, and in the same order. */
    public static BatchRows of(ConsumerRecord<byte[], byte[]> record) {
        int all = Integer.MAX_VALUE;
        AvroInput in = new AvroInput(record.value(), WireFormat.HEADER_BYTES);
        long number = in.number();
        in.string();
        in.array(all, () -> List.of(in.string(), in.string(), in.longs(), in.bytes()));
        in.array(all, () -> List.of(in.string(), in.array(all, () -> in.array(all, in::bytes))));
        List<@Nullable String> ids = in.<@Nullable String>array(all, in::optionalString);
        long[] partitions = in.longs();
        long[] offsets = in.longs();
        in.longs();
        in.longs();
        in.number();
        in.number();
        in.number();
        List<Boolean> drawn = Collections.nCopies(ids.size(), false);
        List<@Nullable String> inputs = Collections.nCopies(ids.size(), null);
        if (!in.atEnd()) {
            in.<@Nullable String>array(all, in::optionalString);
            drawn = in.array(all, in::bool);
            inputs = in.<@Nullable String>array(all, in::optionalString);
        }
        List<Origin> origins = new ArrayList<>(ids.size());
        for (int row = 0; row < ids.size(); row++) {
            origins.add(new Origin(inputs.get(row), (int) partitions[row], offsets[row]));
        }
        return new BatchRows(number, ids, origins, drawn);
    }
}
