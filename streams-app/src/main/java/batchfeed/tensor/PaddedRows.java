package batchfeed.tensor;

import batchfeed.config.BatchConfig;
import batchfeed.primitive.IntList;
import batchfeed.record.Dtype;
import batchfeed.record.Tensor;
import batchfeed.task.Axis;
import batchfeed.task.Column;
import batchfeed.task.Example;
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
            int[] values = pad(padded.column(), padded.axis(), width * Math.max(1, padded.depth()), padded.pad());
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
                    Masks.of(extents(mask.axis()), width, padsLeft(mask.axis()), mask.marksPadding()));
        }
        if (output instanceof Output.Ending ending) {
            return ending(ending);
        }
        if (output instanceof Output.OneHot oneHot) {
            int along = width(oneHot.along());
            int across = width(oneHot.across());
            byte[] data =
                    ops.oneHot(pad(oneHot.column(), oneHot.along(), along, -1), count, along, across, oneHot.dtype());
            return new Tensor(name, oneHot.dtype(), new int[] {count, along, across}, data);
        }
        if (output instanceof Output.MeanPooling pooling) {
            return meanPooling(name, pooling.wordIndex(), ops);
        }
        if (output instanceof Output.Links links) {
            return links(name, links.pairs());
        }
        if (output instanceof Output.Floats floats) {
            ByteBuffer bytes = ByteBuffer.allocate(count * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
            rows.forEach(row -> bytes.putFloat(row.example().column(floats.column())[floats.place()]));
            return new Tensor(name, Dtype.FLOAT32, new int[] {count}, bytes.array());
        }
        if (output instanceof Output.MultiHot multiHot) {
            return multiHot(multiHot);
        }
        throw new IllegalArgumentException(name + " is not a padded tensor");
    }

    /** The padded width of the rows' longer side. */
    int budgetedWidth() {
        return Math.max(width(rows.get(0).example().axis()), width(Axis.TARGET));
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

    /** Tensors hold places on the word axis, and a decoder starts at its first place, so those stay where they are. */
    private boolean padsLeft(Axis axis) {
        return padsLeft && axis == Axis.TOKENS;
    }

    private int[] pad(Column<int[]> column, Axis axis, int width, int pad) {
        boolean left = padsLeft(axis);
        int[] values = new int[Math.multiplyExact(count, width)];
        if (pad != 0) {
            Arrays.fill(values, pad);
        }
        for (int row = 0; row < count; row++) {
            int[] own = rows.get(row).example().column(column);
            System.arraycopy(own, 0, values, row * width + (left ? width - own.length : 0), own.length);
        }
        return values;
    }

    private Tensor perRow(Output.PerRow output) {
        ByteBuffer bytes = ByteBuffer.allocate(count * output.dtype().bytes()).order(ByteOrder.LITTLE_ENDIAN);
        for (Row row : rows) {
            long value = output.value().applyAsLong(row);
            if (output.dtype() == Dtype.INT64) {
                bytes.putLong(value);
            } else if (output.dtype() == Dtype.BOOL) {
                bytes.put((byte) value);
            } else {
                bytes.putInt(Math.toIntExact(value));
            }
        }
        return new Tensor(output.name(), output.dtype(), new int[] {count}, bytes.array());
    }

    private Tensor ending(Output.Ending output) {
        int width = width(Axis.TOKENS);
        byte[] data = new byte[count * width];
        for (int row = 0; row < count; row++) {
            Example example = rows.get(row).example();
            int end = row * width + (padsLeft ? width : example.length());
            Arrays.fill(data, end - example.extent(output.axis()), end, (byte) 1);
        }
        return new Tensor(output.name(), Dtype.INT8, new int[] {count, width}, data);
    }

    private Tensor multiHot(Output.MultiHot output) {
        ByteBuffer bytes =
                ByteBuffer.allocate(count * output.classes() * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (int row = 0; row < count; row++) {
            for (int id : rows.get(row).example().column(output.column())) {
                bytes.putFloat((row * output.classes() + id) * Float.BYTES, 1);
            }
        }
        return new Tensor(output.name(), Dtype.FLOAT32, new int[] {count, output.classes()}, bytes.array());
    }

    private Tensor meanPooling(String name, Column<int[]> column, Nd4jOps ops) {
        int tokens = width(Axis.TOKENS);
        int words = width(Axis.WORDS);
        int[] wordIndex = pad(column, Axis.TOKENS, tokens, -1);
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

    private Tensor links(String name, Column<int[]> column) {
        IntList triples = new IntList();
        for (int row = 0; row < count; row++) {
            int[] pairs = rows.get(row).example().column(column);
            for (int i = 0; i < pairs.length; i += 2) {
                triples.add(row);
                triples.add(pairs[i]);
                triples.add(pairs[i + 1]);
            }
        }
        return Collator.int32(name, triples.toArray(), triples.size() / 3, 3);
    }
}
