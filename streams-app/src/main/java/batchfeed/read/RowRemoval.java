package batchfeed.read;

import static java.util.Objects.requireNonNull;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.meta.RowLayout;
import batchfeed.meta.RowLayout.Measure;
import batchfeed.meta.RowLayout.Rule;
import batchfeed.record.Batch;
import batchfeed.record.Dtype;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Takes rows out of a finished batch, with all that was derived from them. Python's _removal.py does the same. */
public final class RowRemoval {
    private final Batch batch;
    private final RowLayout layout;
    private final int[] kept;
    private final int[] lengths;
    private final Map<String, Tensor> tensors = new LinkedHashMap<>();

    private RowRemoval(Batch batch, RowLayout layout, int[] kept) {
        this.batch = batch;
        this.layout = layout;
        this.kept = kept;
        lengths = pick(batch.lengths());
    }

    /**
     * Empty if no row is left.
     *
     * @throws Failure if rows must go, and a tensor is not as the layout says
     */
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
        batch.tensors().forEach(tensor -> tensors.put(tensor.name(), rest(tensor)));
        layout.mismatches().stream()
                .flatMap(mismatch -> NewPairs.of(batch, kept, mismatch).stream())
                .forEach(tensor -> tensors.put(tensor.name(), tensor));
        int widest = longest();
        long placesEach = 0;
        for (Map.Entry<String, RowLayout.PaddedAxis> axis : layout.axes().entrySet()) {
            int width = narrow(axis.getKey(), axis.getValue());
            widest = axis.getValue().budgeted() ? Math.max(widest, width) : widest;
            placesEach += axis.getValue().budgeted() ? (long) width * blocks(axis.getKey()) : 0;
        }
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
                layout.axes().isEmpty()
                        ? 0
                        : Math.max(
                                0,
                                (layout.summed() ? placesEach : widest) * kept.length
                                        - Arrays.stream(lengths).sum()),
                Math.min(batch.truncated(), kept.length),
                targetCount(),
                pick(batch.sources()),
                pick(batch.drawn()),
                pick(batch.inputs()),
                batch.labelCount());
    }

    private Tensor rest(Tensor tensor) {
        Rule rule = layout.tensors().get(tensor.name());
        if (rule == null && tensor.dtype() == Dtype.FLOAT32 && tensor.size() == batch.rows()) {
            rule = Rule.COLUMN;
        }
        if (rule == null || !fits(tensor, rule)) {
            throw new Failure("cannot take forgotten rows out of the tensor " + Wording.quote(tensor.name())
                    + "; use the config and the release that the feed runs with");
        }
        int[] shape = tensor.shape().clone();
        return switch (rule.kind()) {
            case ROWS -> Cuts.take(tensor, 0, tensorRows(rule));
            case LINKS -> links(tensor);
            case PACKED -> {
                int[] starts = bounds(batch.lengths());
                yield Cuts.take(
                        tensor,
                        1,
                        Arrays.stream(kept)
                                .flatMap(row -> IntStream.range(starts[row], starts[row + 1]))
                                .toArray());
            }
            case ROW_NUMBERS -> {
                shape[1] = Arrays.stream(lengths).sum();
                yield Cuts.int32(
                        tensor.name(),
                        shape,
                        IntStream.range(0, kept.length)
                                .flatMap(row -> IntStream.generate(() -> row).limit(lengths[row])));
            }
            case BOUNDS -> {
                shape[0] = kept.length + 1;
                yield Cuts.int32(tensor.name(), shape, Arrays.stream(bounds(lengths)));
            }
            case LONGEST -> Cuts.int32(tensor.name(), shape, IntStream.of(longest()));
        };
    }

    private boolean fits(Tensor tensor, Rule rule) {
        int[] shape = tensor.shape();
        return switch (rule.kind()) {
            case ROWS -> shape.length > rule.axes().size() && shape[0] == rule.blocks() * batch.rows();
            case LINKS -> shape.length > 1;
            case PACKED, ROW_NUMBERS -> shape.length > 1 && shape[0] == 1 && shape[1] == batch.realTokens();
            case BOUNDS -> tensor.size() == batch.rows() + 1;
            case LONGEST -> tensor.size() == 1;
        };
    }

    private int[] tensorRows(Rule rule) {
        int rows = batch.rows();
        return IntStream.range(0, rule.blocks() * rows)
                .filter(row -> Arrays.binarySearch(kept, row % rows) >= 0)
                .toArray();
    }

    private Tensor links(Tensor tensor) {
        int width = Cuts.stride(tensor, 0);
        int[] values = Cuts.values(tensor).toArray();
        for (int first = 0; first < values.length; first += width) {
            values[first] = Arrays.binarySearch(kept, values[first]);
        }
        return Cuts.take(
                Cuts.int32(tensor.name(), tensor.shape(), Arrays.stream(values)),
                0,
                IntStream.range(0, tensor.shape()[0])
                        .filter(link -> values[link * width] >= 0)
                        .toArray());
    }

    /** Cuts off what is now padding in every row, and gives the axis's width; 0 if no tensor has it. */
    private int narrow(String name, RowLayout.PaddedAxis axis) {
        List<String> along = tensors.keySet().stream()
                .filter(tensor -> dimension(tensor, name) > 0)
                .toList();
        if (along.isEmpty()) {
            return 0;
        }
        int width = requireNonNull(tensors.get(along.get(0))).shape()[dimension(along.get(0), name)];
        for (Measure measure : axis.extents()) {
            Tensor tensor = measured(measure, tensors.get(measure.tensor()), lengths);
            if (tensor != null) {
                Integer pad = measure.pad();
                IntSummaryStatistics used = (pad == null
                                ? Cuts.values(tensor).map(places -> places - measure.skip() - 1)
                                : Cuts.filled(tensor, dimension(tensor.name(), name), pad))
                        .summaryStatistics();
                boolean isLeft = axis.eitherSide() && pad != null && used.getCount() > 0 && used.getMin() > 0;
                int longest = isLeft ? width - used.getMin() : Math.max(0, used.getMax() + 1);
                int narrowed = Math.min(width, (longest + axis.multiple() - 1) / axis.multiple() * axis.multiple());
                int first = isLeft ? width - narrowed : 0;
                int[] places = IntStream.range(first, first + narrowed).toArray();
                along.forEach(each ->
                        tensors.computeIfPresent(each, (same, wide) -> Cuts.take(wide, dimension(each, name), places)));
                return narrowed;
            }
        }
        return width;
    }

    private int blocks(String axis) {
        return layout.tensors().values().stream()
                .filter(rule -> rule.axes().contains(axis))
                .mapToInt(Rule::blocks)
                .findFirst()
                .orElse(0);
    }

    /** 0 if the tensor lacks the axis. */
    private int dimension(String tensor, String axis) {
        return 1 + layout.tensors().getOrDefault(tensor, Rule.COLUMN).axes().indexOf(axis);
    }

    /** Without a tensor that tells, each row counts alike. */
    private long targetCount() {
        for (Measure measure : layout.targets()) {
            Tensor whole = measured(measure, batch.tensor(measure.tensor()).orElse(null), batch.lengths());
            if (whole != null && count(measure, whole) == batch.targetCount()) {
                return count(measure, requireNonNull(measured(measure, tensors.get(measure.tensor()), lengths)));
            }
        }
        return batch.targetCount() * kept.length / batch.rows();
    }

    private static long count(Measure measure, Tensor tensor) {
        Integer pad = measure.pad();
        return pad == null
                ? Cuts.values(tensor)
                        .mapToLong(places -> places - measure.skip())
                        .sum()
                : Cuts.filled(tensor, 1, pad)
                        .filter(place -> place >= measure.skip())
                        .count();
    }

    private static @Nullable Tensor measured(Measure measure, @Nullable Tensor named, int[] lengths) {
        return measure.tensor().equals(RowLayout.LENGTHS)
                ? Cuts.int32(RowLayout.LENGTHS, new int[] {lengths.length}, Arrays.stream(lengths))
                : named;
    }

    private int longest() {
        return Arrays.stream(lengths).max().orElseThrow();
    }

    private static int[] bounds(int[] lengths) {
        int[] bounds = new int[lengths.length + 1];
        for (int row = 0; row < lengths.length; row++) {
            bounds[row + 1] = bounds[row] + lengths[row];
        }
        return bounds;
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
