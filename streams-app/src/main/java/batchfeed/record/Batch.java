package batchfeed.record;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A finished batch; see schemas/Batch.avsc. Its number is given later, when it joins the feed's sequence. */
public record Batch(
        String fingerprint,
        List<Tensor> tensors,
        Map<String, List<List<String>>> strings,
        List<@Nullable String> ids,
        int[] partitions,
        long[] offsets,
        int[] parts,
        int[] lengths,
        long padding,
        int truncated,
        long targetCount,
        List<@Nullable String> sources,
        List<Boolean> drawn,
        List<@Nullable String> inputs,
        int labelCount) {

    /** A batch and its place in the sequence. */
    public record Numbered(long number, Batch batch) {}

    public int rows() {
        return offsets.length;
    }

    /** The fresh sentences: rows, less the drawn ones and the later parts of split ones. */
    public int sentences() {
        int count = 0;
        for (int row = 0; row < parts.length; row++) {
            count += parts[row] == 0 && !drawn.get(row) ? 1 : 0;
        }
        return count;
    }

    public long realTokens() {
        long sum = 0;
        for (int length : lengths) {
            sum += length;
        }
        return sum;
    }

    public Optional<Tensor> tensor(String name) {
        return tensors.stream().filter(tensor -> tensor.name().equals(name)).findFirst();
    }
}
