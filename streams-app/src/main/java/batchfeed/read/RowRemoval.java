package batchfeed.read;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.meta.RowLayout;
import batchfeed.primitive.IntList;
import batchfeed.record.Batch;
import batchfeed.record.Dtype;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes rows out of a finished batch, with all that was derived from them. Python's _removal.py does the same. */
public final class RowRemoval {
    private final Batch batch;
    private final RowLayout layout;
    private final int[] kept;
    private final int[] lengths;

    private RowRemoval(Batch batch, RowLayout layout, int[] kept) {
        this.batch = batch;
        this.layout = layout;
        this.kept = kept;
        lengths = pick(batch.lengths());
    }

    /** Empty if no row is left. */
    public static Optional<Batch> without(Forgotten forgotten, Batch batch, RowLayout layout) {
        int[] kept = IntStream.range(0, batch.rows())
                .filter(row -> !forgotten.has(
                        origin(batch, row),
                        batch.ids().get(row),
                        batch.sources().get(row)))
                .toArray();
        if (kept.length == batch.rows()) {
            return Optional.of(batch);
        }
        return kept.length == 0 ? Optional.empty() : Optional.of(new RowRemoval(batch, layout, kept).rest());
    }

    public static Origin origin(Batch batch, int row) {
        return new Origin(batch.inputs().get(row), batch.partitions()[row], batch.offsets()[row]);
    }

    private Batch rest() {
        Map<String, Tensor> tensors = new LinkedHashMap<>();
        batch.tensors().forEach(tensor -> tensors.put(tensor.name(), rest(tensor)));
        layout.axes().forEach(axis -> narrow(tensors, axis));
        Map<String, List<List<String>>> strings = new LinkedHashMap<>(batch.strings());
        strings.replaceAll((name, rows) -> pick(rows));
        return new Batch(
                batch.fingerprint(),
                List.copyOf(tensors.values()),
                strings,
                pick(batch.ids()),
                pick(batch.partitions()),
                Arrays.stream(kept).mapToLong(row -> batch.offsets()[row]).toArray(),
                pick(batch.parts()),
                lengths,
                padding(tensors),
                Math.min(batch.truncated(), kept.length),
                targetCount(),
                pick(batch.sources()),
                pick(batch.drawn()),
                pick(batch.inputs()),
                batch.labelCount());
    }

    /** There were at least two rows, so no two of these shapes are the same. */
    private Tensor rest(Tensor tensor) {
        int[] shape = tensor.shape().clone();
        boolean isWhole = tensor.dtype() == Dtype.INT32;
        if (isWhole && layout.links().contains(tensor.name())) {
            return links(tensor);
        }
        if (shape.length > 0 && shape[0] == batch.rows()) {
            shape[0] = kept.length;
            int bytes = tensor.data().length / batch.rows();
            ByteBuffer data = ByteBuffer.allocate(bytes * kept.length);
            Arrays.stream(kept).forEach(row -> data.put(tensor.data(), row * bytes, bytes));
            return new Tensor(tensor.name(), tensor.dtype(), shape, data.array());
        }
        if (isWhole && isPacked(tensor)) {
            int[] starts = bounds(batch.lengths());
            boolean numbers = layout.documents().contains(tensor.name());
            shape[1] = Arrays.stream(lengths).sum();
            return int32(
                    tensor,
                    shape,
                    IntStream.range(0, kept.length)
                            .flatMap(row -> IntStream.range(starts[kept[row]], starts[kept[row] + 1])
                                    .map(place -> numbers ? row : (int) tensor.integerAt(place))));
        }
        if (isWhole && tensor.size() == batch.rows() + 1) {
            shape[0] = kept.length + 1;
            return int32(tensor, shape, Arrays.stream(bounds(lengths)));
        }
        if (isWhole && tensor.size() == 1) {
            return int32(tensor, shape, IntStream.of(longest()));
        }
        throw new Failure("cannot take forgotten rows out of the tensor " + Wording.quote(tensor.name()) + "; upgrade");
    }

    private boolean isPacked(Tensor tensor) {
        return tensor.shape().length > 1 && tensor.shape()[0] == 1 && tensor.size() == batch.realTokens();
    }

    private Tensor links(Tensor tensor) {
        IntList triples = new IntList();
        for (int place = 0; place < tensor.size(); place += 3) {
            int row = Arrays.binarySearch(kept, (int) tensor.integerAt(place));
            if (row >= 0) {
                triples.add(row);
                triples.add((int) tensor.integerAt(place + 1));
                triples.add((int) tensor.integerAt(place + 2));
            }
        }
        int[] shape = tensor.shape().clone();
        shape[0] = triples.size() / 3;
        return int32(tensor, shape, Arrays.stream(triples.toArray()));
    }

    /** Models such as OpenNMT's take the longest length for the width. An axis that cannot be measured stays. */
    private void narrow(Map<String, Tensor> tensors, RowLayout.PaddedAxis axis) {
        Tensor measure = axis.lengths() == null ? null : tensors.get(axis.lengths());
        if ((axis.lengths() != null && (measure == null || measure.dtype() != Dtype.INT32))
                || (axis.rightIf() != null && !startsEveryRow(tensors.get(axis.rightIf())))) {
            return;
        }
        long longest = measure == null
                ? longest()
                : IntStream.range(0, kept.length)
                        .mapToLong(measure::integerAt)
                        .max()
                        .orElseThrow();
        int width = Math.toIntExact((longest + axis.multiple() - 1) / axis.multiple() * axis.multiple());
        axis.tensors()
                .forEach((name, place) -> tensors.computeIfPresent(
                        name,
                        (same, tensor) -> hasAxis(tensor, place) && tensor.shape()[place] > width
                                ? narrowed(tensor, place, width)
                                : tensor));
    }

    /** Multi-hot labels and columns may have the name of a padded tensor. */
    private static boolean hasAxis(Tensor tensor, int place) {
        return tensor.shape().length > (tensor.dtype() == Dtype.FLOAT32 ? 2 : place);
    }

    private boolean startsEveryRow(@Nullable Tensor mask) {
        return mask != null
                && mask.dtype() == Dtype.INT8
                && IntStream.range(0, kept.length)
                        .allMatch(row -> mask.integerAt(row * (mask.size() / kept.length)) == 1);
    }

    private static Tensor narrowed(Tensor tensor, int place, int width) {
        int[] shape = tensor.shape().clone();
        int lines = Arrays.stream(shape, 0, place).reduce(1, Math::multiplyExact);
        int bytes = tensor.data().length / lines;
        int keptBytes = bytes / shape[place] * width;
        ByteBuffer data = ByteBuffer.allocate(lines * keptBytes);
        for (int line = 0; line < lines; line++) {
            data.put(tensor.data(), line * bytes, keptBytes);
        }
        shape[place] = width;
        return new Tensor(tensor.name(), tensor.dtype(), shape, data.array());
    }

    private long padding(Map<String, Tensor> tensors) {
        if (batch.tensors().stream().anyMatch(this::isPacked)) {
            return 0;
        }
        long width = longest();
        for (RowLayout.PaddedAxis axis : layout.axes()) {
            for (Map.Entry<String, Integer> place : axis.tensors().entrySet()) {
                Tensor tensor = tensors.get(place.getKey());
                if (tensor != null && hasAxis(tensor, place.getValue())) {
                    width = Math.max(width, tensor.shape()[place.getValue()]);
                }
            }
        }
        return width * kept.length - Arrays.stream(lengths).sum();
    }

    /** Without a tensor that tells, each token counts, or else each row alike. */
    private long targetCount() {
        return Stream.concat(
                        layout.counts().stream()
                                .flatMap(count -> batch.tensor(count.tensor()).stream()
                                        .filter(tensor -> tensor.dtype() == Dtype.INT32)
                                        .map(tensor -> perRow(tensor, count))),
                        Stream.of(batch.lengths()))
                .filter(terms -> Arrays.stream(terms).asLongStream().sum() == batch.targetCount())
                .findFirst()
                .map(terms -> Arrays.stream(pick(terms)).asLongStream().sum())
                .orElse(batch.targetCount() * kept.length / batch.rows());
    }

    private int[] perRow(Tensor tensor, RowLayout.Count count) {
        int[] starts = isPacked(tensor)
                ? bounds(batch.lengths())
                : IntStream.rangeClosed(0, batch.rows())
                        .map(row -> row * (tensor.size() / batch.rows()))
                        .toArray();
        Integer ignored = count.ignored();
        return IntStream.range(0, batch.rows())
                .map(row -> ignored == null
                        ? (int) tensor.integerAt(row) - count.from()
                        : (int) IntStream.range(starts[row] + count.from(), starts[row + 1])
                                .filter(place -> tensor.integerAt(place) != ignored)
                                .count())
                .toArray();
    }

    private int longest() {
        return Arrays.stream(lengths).max().orElseThrow();
    }

    private static int[] bounds(int[] lengths) {
        int[] bounds = new int[lengths.length + 1];
        System.arraycopy(lengths, 0, bounds, 1, lengths.length);
        Arrays.parallelPrefix(bounds, Integer::sum);
        return bounds;
    }

    private static Tensor int32(Tensor like, int[] shape, IntStream values) {
        int[] all = values.toArray();
        ByteBuffer data = ByteBuffer.allocate(all.length * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        data.asIntBuffer().put(all);
        return new Tensor(like.name(), Dtype.INT32, shape, data.array());
    }

    private int[] pick(int[] values) {
        return Arrays.stream(kept).map(row -> values[row]).toArray();
    }

    private <T extends @Nullable Object> List<T> pick(List<T> values) {
        List<T> picked = new ArrayList<>(kept.length);
        Arrays.stream(kept).forEach(row -> picked.add(values.get(row)));
        return picked;
    }
}
