package batchfeed.report;

import batchfeed.error.Wording;
import batchfeed.record.Batch;
import batchfeed.record.Tensor;
import batchfeed.task.Axis;
import batchfeed.task.Layout;
import batchfeed.task.Output;
import batchfeed.task.Task;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IntSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;

/** A few of a batch's rows as text: the tokens, with their labels under them, and a dot for each padding position. */
final class BatchDrawing {
    private static final int ROWS_DRAWN = 6;
    private static final int LONGEST_CELL = 40;
    private static final int GUTTER = 14;
    private static final String PADDING = "·";

    private final Layout layout;
    private final int lineWidth = Math.max(60, NumberUtils.toInt(System.getenv("COLUMNS"), 120));

    BatchDrawing(Layout layout) {
        this.layout = layout;
    }

    static String heading(long number, Batch batch) {
        IntSummaryStatistics lengths = Arrays.stream(batch.lengths()).summaryStatistics();
        String range = lengths.getMin() == lengths.getMax() ? "" : lengths.getMin() + " to ";
        return "batch " + number + ": " + Wording.count(batch.rows(), "row") + " of " + range
                + Wording.count(lengths.getMax(), "token") + ", "
                + Summary.percent(batch.padding(), batch.padding() + batch.realTokens()) + " padding";
    }

    List<String> lines(Batch batch) {
        List<String> lines = new ArrayList<>();
        lines.add("  "
                + batch.tensors().stream()
                        .map(tensor -> Wording.printable(tensor.name()) + " " + Arrays.toString(tensor.shape()))
                        .collect(Collectors.joining("  ")));
        int drawn = Math.min(ROWS_DRAWN, batch.rows());
        for (int i = 0; i < drawn; i++) {
            // From the first row to the last, so that the padding shows.
            lines.addAll(row(batch, drawn == 1 ? 0 : (int) ((long) i * (batch.rows() - 1) / (drawn - 1))));
        }
        if (drawn < batch.rows()) {
            lines.add("  and " + Wording.count(batch.rows() - drawn, "more row"));
        }
        return lines;
    }

    private List<String> row(Batch batch, int row) {
        String id = batch.ids().get(row);
        StringBuilder title = new StringBuilder(
                "  row " + row + ", sentence " + batch.offsets()[row] + (id == null ? "" : " " + Wording.quote(id)));
        Map<Axis, Map<String, List<String>>> tables = new LinkedHashMap<>();
        for (Output output : layout.outputs()) {
            List<IntFunction<String>> spellings = layout.spellings().get(output.name());
            Tensor tensor = batch.tensor(output.name()).orElse(null);
            if (tensor != null && output instanceof Output.Floats) {
                title.append(", ").append(output.name()).append(' ').append(tensor.floatAt(row));
            }
            if (spellings == null || tensor == null) {
                continue;
            }
            if (output instanceof Output.MultiHot) {
                int classes = tensor.shape()[1];
                title.append(IntStream.range(0, classes)
                        .filter(label -> tensor.floatAt(row * classes + label) > 0)
                        .mapToObj(spellings.get(0))
                        .map(Wording::printable)
                        .collect(Collectors.joining(", ", ": [", "]")));
            } else if (output instanceof Output.PerRow) {
                title.append(": ").append(Wording.printable(spellings.get(0).apply((int) tensor.integerAt(row))));
            } else {
                Axis axis = output instanceof Output.Padded padded ? padded.axis() : Axis.TOKENS;
                tables.computeIfAbsent(axis, unused -> new LinkedHashMap<>())
                        .put(output.name(), cells(batch, row, output, tensor, spellings));
            }
        }
        List<String> lines = new ArrayList<>(List.of(title.toString()));
        tables.values().forEach(table -> lines.addAll(aligned(table)));
        return lines;
    }

    private List<String> cells(
            Batch batch, int row, Output output, Tensor tensor, List<IntFunction<String>> spellings) {
        int depth = spellings.size();
        int length = batch.lengths()[row];
        boolean packed = output instanceof Output.Packed;
        int width = packed ? length : tensor.size() / batch.rows() / depth;
        int start = packed ? Arrays.stream(batch.lengths(), 0, row).sum() : row * width * depth;
        boolean left = layout.padsLeft() && output instanceof Output.Padded padded && padded.axis() == Axis.TOKENS;
        int real = output instanceof Output.Padded padded
                ? realLength(padded, tensor, start, width, depth, length, left)
                : length;
        List<String> cells = new ArrayList<>();
        for (int place = 0; place < width; place++) {
            StringJoiner cell = new StringJoiner("￨");
            for (int feature = 0; feature < depth; feature++) {
                int value = (int) tensor.integerAt(start + place * depth + feature);
                cell.add(value == Task.IGNORED ? "-" : spellings.get(feature).apply(value));
            }
            boolean isPadding = left ? place < width - real : place >= real;
            cells.add(isPadding ? PADDING : Wording.printable(Wording.shorten(cell.toString(), LONGEST_CELL)));
        }
        return cells;
    }

    /** A batch tells only the length of a row's longer side. Where there are two, the other's shows in its padding. */
    private int realLength(
            Output.Padded output, Tensor tensor, int start, int width, int depth, int length, boolean left) {
        int real = Math.min(width, length);
        boolean twoSides = layout.outputs().stream()
                .anyMatch(other -> other instanceof Output.Padded padded && padded.axis() == Axis.TARGET);
        while (twoSides
                && real > 0
                && tensor.integerAt(start + (left ? width - real : real - 1) * depth) == output.pad()) {
            real--;
        }
        return real;
    }

    /** Lines whose cells stand under one another, cut short at the terminal's width. */
    private List<String> aligned(Map<String, List<String>> table) {
        List<List<String>> rows = List.copyOf(table.values());
        List<StringBuilder> lines = table.keySet().stream()
                .map(name -> new StringBuilder(StringUtils.rightPad("    " + name, GUTTER + 2)))
                .toList();
        int columns = rows.stream().mapToInt(List::size).min().orElse(0);
        int used = GUTTER + 2;
        for (int column = 0; column < columns; column++) {
            int at = column;
            int width = rows.stream()
                    .mapToInt(row -> screenWidth(row.get(at)))
                    .max()
                    .orElse(0);
            used += width + 1;
            if (used > lineWidth - GUTTER) {
                int padding = Collections.frequency(rows.get(0).subList(column, columns), PADDING);
                int tokens = columns - column - padding;
                lines.get(0)
                        .append(tokens == 0 ? "" : "(+" + tokens + ") ")
                        .append(padding == 0 ? "" : PADDING + "×" + padding);
                break;
            }
            for (int i = 0; i < rows.size(); i++) {
                String cell = rows.get(i).get(column);
                lines.get(i).append(cell).append(" ".repeat(width - screenWidth(cell) + 1));
            }
        }
        return lines.stream().map(line -> line.toString().stripTrailing()).toList();
    }

    /** Chinese, Japanese and Korean characters take two columns. */
    private static int screenWidth(String text) {
        return text.codePoints()
                .map(point ->
                        (point >= 0x2E80 && point <= 0xD7A3) || (point >= 0xFF01 && point <= 0xFF60) || point >= 0x1F300
                                ? 2
                                : 1)
                .sum();
    }
}
