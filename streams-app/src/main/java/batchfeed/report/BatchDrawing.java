package batchfeed.report;

import batchfeed.error.Wording;
import batchfeed.record.Batch;
import batchfeed.task.Layout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.stream.Collectors;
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
        SpelledRow spelled = SpelledRow.of(layout, batch, row);
        for (SpelledRow.Value value : spelled.values()) {
            String items = Wording.printable(String.join(", ", value.items()));
            title.append(
                    switch (value.kind()) {
                        case NUMBER -> ", " + value.tensor() + " " + items;
                        case LABEL -> ": " + items;
                        case LABELS -> ": [" + items + "]";
                    });
        }
        List<String> lines = new ArrayList<>(List.of(title.toString()));
        spelled.tables().forEach(table -> lines.addAll(aligned(table)));
        spelled.tables().forEach(table -> lines.addAll(LearnedRuns.lines(table, lineWidth)));
        return lines;
    }

    private static List<String> cells(SpelledRow.Line line) {
        List<String> cells = new ArrayList<>(Collections.nCopies(line.paddingBefore(), PADDING));
        for (String cell : line.cells()) {
            cells.add(cell == null ? "-" : Wording.printable(Wording.shorten(cell, LONGEST_CELL)));
        }
        cells.addAll(Collections.nCopies(line.paddingAfter(), PADDING));
        return cells;
    }

    /** Lines whose cells stand under one another, cut short at the terminal's width. */
    private List<String> aligned(List<SpelledRow.Line> table) {
        List<List<String>> rows = table.stream().map(BatchDrawing::cells).toList();
        List<StringBuilder> lines = table.stream()
                .map(line -> new StringBuilder(StringUtils.rightPad("    " + line.tensor(), GUTTER + 2)))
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
