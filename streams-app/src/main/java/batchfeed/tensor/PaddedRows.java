package batchfeed.tensor;

import batchfeed.config.BatchConfig;
import batchfeed.primitive.IntList;
import batchfeed.record.Dtype;
import batchfeed.record.Tensor;
import batchfeed.task.Axis;
import batchfeed.task.Column;
import batchfeed.task.Output;
import batchfeed.task.Row;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** The tensors of a batch whose rows are padded to the longest. */
final class PaddedRows {
    private final List<Row> rows;
    private final BatchConfig config;
    private final boolean padsLeft;
    private final int count;

    PaddedRows(List<Row> rows, BatchConfig config, boolean padsLeft) {
        this.rows = rows;
        this.config = config;
        this.padsLeft = padsLeft;
        this.count = rows.size();
    }

    Tensor tensor(Output output, Nd4jOps ops) {
        String name = output.name();
        if (output instanceof Output.Padded padded) {
            int width = width(padded.axis());
            int[] values = pad(padded.column(), width * Math.max(1, padded.depth()), padded.pad());
            return padded.depth() == 0
                    ? Collator.int32(name, values, count, width)
                    : Collator.int32(name, values, count, width, padded.depth());
        }
        if (output instanceof Output.PerRow perRow) {
            return perRow(perRow);
        }
        if (output instanceof Output.Mask mask) {
            int width = width(mask.axis());
            return new Tensor(
                    name,
                    mask.dtype(),
                    new int[] {count, width},
                    ops.mask(extents(mask.axis()), width, padsLeft, mask.marksPadding()));
        }
        if (output instanceof Output.OneHot oneHot) {
            int along = width(oneHot.along());
            int across = width(oneHot.across());
            byte[] data = ops.oneHot(pad(oneHot.column(), along, -1), count, along, across, oneHot.dtype());
            return new Tensor(name, oneHot.dtype(), new int[] {count, along, across}, data);
        }
        if (output instanceof Output.MeanPooling) {
            return meanPooling(name, ops);
        }
        if (output instanceof Output.Links) {
            return links(name);
        }
        throw new IllegalArgumentException(name + " is not a padded tensor");
    }

    /** The padded width of the axis that gives the rows their length: the longer side, or else the words. */
    int budgetedWidth() {
        int tokens = Math.max(width(Axis.TOKENS), Math.max(width(Axis.SOURCE), width(Axis.TARGET)));
        return tokens > 0 ? tokens : width(Axis.WORDS);
    }

    private int[] extents(Axis axis) {
        int[] extents = new int[count];
        for (int row = 0; row < count; row++) {
            extents[row] = rows.get(row).example().extent(axis);
        }
        return extents;
    }

    private int width(Axis axis) {
        int longest = 0;
        for (int row = 0; row < count; row++) {
            longest = Math.max(longest, rows.get(row).example().extent(axis));
        }
        return axis.rounded() ? config.roundUp(longest) : longest;
    }

    private int[] pad(Column column, int width, int pad) {
        int[] values = new int[Math.multiplyExact(count, width)];
        if (pad != 0) {
            Arrays.fill(values, pad);
        }
        for (int row = 0; row < count; row++) {
            int[] own = rows.get(row).example().column(column);
            System.arraycopy(own, 0, values, row * width + (padsLeft ? width - own.length : 0), own.length);
        }
        return values;
    }

    private Tensor perRow(Output.PerRow output) {
        ByteBuffer bytes = ByteBuffer.allocate(count * output.dtype().bytes()).order(ByteOrder.LITTLE_ENDIAN);
        for (Row row : rows) {
            long value = output.value().applyAsLong(row);
            if (output.dtype() == Dtype.INT64) {
                bytes.putLong(value);
            } else {
                bytes.putInt(Math.toIntExact(value));
            }
        }
        return new Tensor(output.name(), output.dtype(), new int[] {count}, bytes.array());
    }

    private Tensor meanPooling(String name, Nd4jOps ops) {
        int tokens = width(Axis.TOKENS);
        int words = width(Axis.WORDS);
        int[] wordIndex = pad(Column.WORD_INDEX, tokens, -1);
        float[] weights = new float[wordIndex.length];
        for (int start = 0; start < wordIndex.length; ) {
            int end = start + 1;
            while (end % tokens != 0 && wordIndex[end] == wordIndex[start]) {
                end++;
            }
            Arrays.fill(weights, start, end, 1f / (end - start));
            start = end;
        }
        return new Tensor(
                name,
                Dtype.FLOAT32,
                new int[] {count, words, tokens},
                ops.pooling(wordIndex, weights, count, words, tokens));
    }

    private Tensor links(String name) {
        IntList triples = new IntList();
        for (int row = 0; row < count; row++) {
            int[] pairs = rows.get(row).example().column(Column.LINKS);
            for (int i = 0; i < pairs.length; i += 2) {
                triples.add(row);
                triples.add(pairs[i]);
                triples.add(pairs[i + 1]);
            }
        }
        return Collator.int32(name, triples.toArray(), triples.size() / 3, 3);
    }
}
