package batchfeed.tensor;

import batchfeed.config.BatchConfig;
import batchfeed.record.Batch;
import batchfeed.record.Dtype;
import batchfeed.record.Entry;
import batchfeed.record.Tensor;
import batchfeed.task.Labels;
import batchfeed.task.Layout;
import batchfeed.task.Output;
import batchfeed.task.Output.Packed;
import batchfeed.task.Row;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Builds a batch from its rows, as the task's {@link Layout} declares it. Rows are copied in Java, because a call into
 * ND4J for each costs thirty times as much; one-hot maps and pooling matrices are whole-batch ND4J operations.
 */
public final class Collator {
    private final Layout layout;
    private final BatchConfig config;
    private final String fingerprint;
    private final Labels labels;
    private final boolean hasSides;

    /** A {@link Backend} must have been started. */
    public Collator(Layout layout, BatchConfig config, String fingerprint, Labels labels) {
        this.labels = labels;
        this.layout = layout;
        this.hasSides = !layout.sides().isEmpty();
        this.config = config;
        this.fingerprint = fingerprint;
    }

    public Batch collate(List<Row> rows) {
        List<Tensor> tensors = new ArrayList<>();
        Map<String, List<List<String>>> strings = new LinkedHashMap<>();
        PaddedRows padded = new PaddedRows(rows, config, layout.padsLeft());
        SideRows sides = hasSides ? new SideRows(rows, config, layout.padsLeft()) : null;
        try (Nd4jOps ops = new Nd4jOps()) {
            for (Output output : layout.outputs()) {
                if (output instanceof Output.Strings) {
                    strings.put(
                            output.name(),
                            rows.stream().map(row -> row.example().strings()).toList());
                } else if (sides != null && output instanceof Output.Sided sided) {
                    sides.tensor(sided, ops).ifPresent(tensor -> tensors.add(withTrailingAxis(output, tensor)));
                } else {
                    tensors.add(withTrailingAxis(
                            output,
                            output instanceof Packed packed
                                    ? PackedRows.tensor(packed, rows)
                                    : padded.tensor(output, ops)));
                }
            }
        }
        int count = rows.size();
        List<@Nullable String> ids = new ArrayList<>(count);
        List<@Nullable String> sources = new ArrayList<>(count);
        List<Boolean> drawn = new ArrayList<>(count);
        List<@Nullable String> inputs = new ArrayList<>(count);
        int[] partitions = new int[count];
        long[] offsets = new long[count];
        int[] parts = new int[count];
        int[] lengths = new int[count];
        long real = 0;
        int truncated = 0;
        long targets = 0;
        for (int i = 0; i < count; i++) {
            Row row = rows.get(i);
            ids.add(row.id());
            sources.add(row.source());
            drawn.add(row.entry().kind() == Entry.Kind.DRAWN);
            inputs.add(row.entry().origin().input());
            partitions[i] = row.entry().origin().partition();
            offsets[i] = row.offset();
            parts[i] = row.part();
            lengths[i] = row.example().length();
            real += lengths[i];
            truncated += row.example().truncated() ? 1 : 0;
            targets += row.example().targets();
        }
        long padding =
                sides != null ? sides.padding() : config.pack() ? 0 : (long) count * padded.budgetedWidth() - real;
        return new Batch(
                fingerprint,
                tensors,
                strings,
                ids,
                partitions,
                offsets,
                parts,
                lengths,
                padding,
                truncated,
                targets,
                sources,
                drawn,
                inputs,
                labels.names().size());
    }

    private Tensor withTrailingAxis(Output output, Tensor tensor) {
        boolean matrixOfRows =
                tensor.shape().length == 2 && !(output instanceof Output.Links || output instanceof Output.MultiHot);
        if (!(config.trailingAxisOnAll() && matrixOfRows)
                && !config.trailingAxisOn().contains(tensor.name())) {
            return tensor;
        }
        int[] shape = Arrays.copyOf(tensor.shape(), tensor.shape().length + 1);
        shape[shape.length - 1] = 1;
        return new Tensor(tensor.name(), tensor.dtype(), shape, tensor.data());
    }

    static Tensor int32(String name, int[] values, int... shape) {
        ByteBuffer bytes = ByteBuffer.allocate(values.length * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asIntBuffer().put(values);
        return new Tensor(name, Dtype.INT32, shape, bytes.array());
    }
}
