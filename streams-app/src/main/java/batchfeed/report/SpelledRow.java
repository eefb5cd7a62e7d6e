package batchfeed.report;

import batchfeed.record.Batch;
import batchfeed.record.Tensor;
import batchfeed.task.Axis;
import batchfeed.task.Layout;
import batchfeed.task.Output;
import batchfeed.task.Task;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One row of a batch, with words in place of its ids.
 *
 * @param values of the tensors that hold one thing for each row
 * @param tables the other tensors; those of one table share an axis, so their cells stand under one another
 */
public record SpelledRow(List<Value> values, List<List<Line>> tables) {
    public enum Kind {
        NUMBER,
        LABEL,
        LABELS
    }

    public record Value(String tensor, Kind kind, List<String> items) {}

    /** @param cells without the padding; null where the loss ignores the place */
    public record Line(String tensor, int paddingBefore, List<@Nullable String> cells, int paddingAfter) {}

    /** False for a batch that was packed when the layout no longer packs, or the other way round. */
    public static boolean fits(Layout layout, Batch batch) {
        return layout.outputs().stream()
                .filter(output -> layout.spellings().containsKey(output.name()) && !(output instanceof Output.Sided))
                .allMatch(output -> batch.tensor(output.name())
                        .map(tensor -> tensor.shape()[0] == (output instanceof Output.Packed ? 1 : batch.rows()))
                        .orElse(true));
    }

    public static SpelledRow of(Layout layout, Batch batch, int row) {
        List<Value> values = new ArrayList<>();
        Map<Axis, List<Line>> tables = new LinkedHashMap<>();
        for (Output output : layout.outputs()) {
            List<IntFunction<String>> spellings = layout.spellings().get(output.name());
            Tensor tensor = batch.tensor(output.name()).orElse(null);
            if (tensor != null && output instanceof Output.Floats) {
                values.add(new Value(output.name(), Kind.NUMBER, List.of(String.valueOf(tensor.floatAt(row)))));
            }
            if (spellings == null || tensor == null || output instanceof Output.Sided) {
                continue;
            }
            if (output instanceof Output.MultiHot) {
                int classes = tensor.shape()[1];
                values.add(new Value(
                        output.name(),
                        Kind.LABELS,
                        IntStream.range(0, classes)
                                .filter(label -> tensor.floatAt(row * classes + label) > 0)
                                .mapToObj(spellings.get(0))
                                .toList()));
            } else if (output instanceof Output.PerRow) {
                values.add(new Value(
                        output.name(), Kind.LABEL, List.of(spellings.get(0).apply((int) tensor.integerAt(row)))));
            } else {
                Axis axis = output instanceof Output.Padded padded ? padded.axis() : Axis.TOKENS;
                tables.computeIfAbsent(axis, unused -> new ArrayList<>())
                        .add(line(layout, batch, row, output, tensor, spellings));
            }
        }
        return new SpelledRow(
                values,
                Stream.concat(
                                tables.values().stream(),
                                SideLines.of(layout, batch, row).stream().map(List::of))
                        .toList());
    }

    private static Line line(
            Layout layout, Batch batch, int row, Output output, Tensor tensor, List<IntFunction<String>> spellings) {
        int depth = spellings.size();
        int length = batch.lengths()[row];
        boolean packed = output instanceof Output.Packed;
        int width = packed ? length : tensor.size() / batch.rows() / depth;
        int start = packed ? Arrays.stream(batch.lengths(), 0, row).sum() : row * width * depth;
        boolean left = layout.padsLeft() && output instanceof Output.Padded padded && padded.axis() == Axis.TOKENS;
        int real = Math.min(width, length);
        // A batch tells only the length of a row's longer side. Where there are two, the other's shows in its padding.
        while (hasTwoSides(layout)
                && output instanceof Output.Padded padded
                && real > 0
                && tensor.integerAt(start + (left ? width - real : real - 1) * depth) == padded.pad()) {
            real--;
        }
        int before = left ? width - real : 0;
        List<@Nullable String> cells = new ArrayList<>(real);
        for (int place = before; place < before + real; place++) {
            cells.add(cell(tensor, start + place * depth, spellings));
        }
        return new Line(output.name(), before, cells, width - real - before);
    }

    private static boolean hasTwoSides(Layout layout) {
        return layout.outputs().stream()
                .anyMatch(output -> output instanceof Output.Padded padded && padded.axis() == Axis.TARGET);
    }

    private static @Nullable String cell(Tensor tensor, int start, List<IntFunction<String>> spellings) {
        StringJoiner cell = new StringJoiner("￨");
        for (int feature = 0; feature < spellings.size(); feature++) {
            int value = (int) tensor.integerAt(start + feature);
            if (value == Task.IGNORED) {
                return null;
            }
            cell.add(spellings.get(feature).apply(value));
        }
        return cell.toString();
    }
}
