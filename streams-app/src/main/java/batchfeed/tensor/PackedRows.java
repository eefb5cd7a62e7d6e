package batchfeed.tensor;

import batchfeed.record.Tensor;
import batchfeed.task.Column;
import batchfeed.task.Output;
import batchfeed.task.Row;
import batchfeed.task.Task;
import java.util.Arrays;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** The tensors of a batch whose documents lie end to end in one row. */
final class PackedRows {
    private PackedRows() {}

    static Tensor tensor(Output.Packed output, List<Row> documents) {
        int[] bounds = new int[documents.size() + 1];
        int longest = 0;
        for (int i = 0; i < documents.size(); i++) {
            int length = documents.get(i).example().length();
            bounds[i + 1] = bounds[i] + length;
            longest = Math.max(longest, length);
        }
        return switch (output.kind()) {
            case BOUNDS -> Collator.int32(output.name(), bounds, bounds.length);
            case LONGEST -> Collator.int32(output.name(), new int[] {longest});
            case IDS -> joined(output, bounds, (row, i) -> copy(documents.get(i), Column.IDS, row, bounds[i]));
            case LABELS ->
                joined(output, bounds, (row, i) -> {
                    copy(documents.get(i), Column.LABELS, row, bounds[i]);
                    row[bounds[i]] = Task.IGNORED; // Or the last document would be asked to predict it.
                });
            case POSITIONS ->
                joined(output, bounds, (row, i) -> {
                    for (int place = bounds[i]; place < bounds[i + 1]; place++) {
                        row[place] = place - bounds[i];
                    }
                });
            case DOCUMENTS -> joined(output, bounds, (row, i) -> Arrays.fill(row, bounds[i], bounds[i + 1], i));
        };
    }

    private static Tensor joined(Output output, int[] bounds, ObjIntConsumer<int[]> writeDocument) {
        int[] row = new int[bounds[bounds.length - 1]];
        for (int i = 0; i < bounds.length - 1; i++) {
            writeDocument.accept(row, i);
        }
        return Collator.int32(output.name(), row, 1, row.length);
    }

    private static void copy(Row document, Column<int[]> column, int[] row, int start) {
        int[] values = document.example().column(column);
        System.arraycopy(values, 0, row, start, values.length);
    }
}
