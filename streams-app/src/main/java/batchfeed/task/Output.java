package batchfeed.task;

import batchfeed.record.Dtype;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;

/** One tensor or string column of a batch: its name, and how it follows from the examples. B is the number of rows. */
public sealed interface Output {
    String name();

    /** The bytes that a row adds when each axis is padded to these widths. */
    long rowBytes(ToIntFunction<Axis> widths);

    /** A column padded along an axis: [B, axis], or with a depth above 0, [B, axis, depth]. */
    record Padded(String name, Column<int[]> column, Axis axis, int depth, int pad) implements Output {
        Padded(String name, Column<int[]> column, Axis axis, int pad) {
            this(name, column, axis, 0, pad);
        }

        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return (long) Integer.BYTES * widths.applyAsInt(axis) * Math.max(depth, 1);
        }
    }

    /** One of a column's floats for each row: [B]. */
    record Floats(String name, Column<float[]> column, int place) implements Output {
        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return Float.BYTES;
        }
    }

    /** [B, classes] floats: 1 at each id that the column holds. */
    record MultiHot(String name, Column<int[]> column, int classes) implements Output {
        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return (long) Float.BYTES * classes;
        }
    }

    /** One whole number for each row: [B]. */
    record PerRow(String name, Dtype dtype, ToLongFunction<Row> value) implements Output {
        static PerRow length(String name, Axis axis) {
            return new PerRow(name, Dtype.INT32, row -> row.example().extent(axis));
        }

        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return dtype.bytes();
        }
    }

    /** [B, axis] of a one-byte type: 1 on the real places, or else on the padding. */
    record Mask(String name, Axis axis, Dtype dtype, boolean marksPadding) implements Output {
        static final Mask ATTENTION = new Mask("attention_mask", Axis.TOKENS, Dtype.INT8, false);

        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return widths.applyAsInt(axis);
        }
    }

    /** [B, TOKENS] int8: 1 on as many of a row's last tokens as its extent on the axis. */
    record Ending(String name, Axis axis) implements Output {
        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return widths.applyAsInt(Axis.TOKENS);
        }
    }

    /** A tensor along the token axis of a side's rows, in place of the sentences'. Its width is a {@code multiple}. */
    record Sided(Side side, Output each, int multiple) implements Output {
        @Override
        public String name() {
            return each.name();
        }

        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            int width = (side.longest(widths) + multiple - 1) / multiple * multiple;
            return side.names().size() * each.rowBytes(axis -> width);
        }
    }

    /** [B, along, across]: 1 where the column's value along the first axis names the place on the second. */
    record OneHot(String name, Column<int[]> column, Axis along, Axis across, Dtype dtype) implements Output {
        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return (long) dtype.bytes() * widths.applyAsInt(along) * widths.applyAsInt(across);
        }
    }

    /** [B, WORDS, TOKENS]: 1/n on each of a word's n tokens, from each token's word. */
    record MeanPooling(String name, Column<int[]> wordIndex) implements Output {
        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return (long) Float.BYTES * widths.applyAsInt(Axis.WORDS) * widths.applyAsInt(Axis.TOKENS);
        }
    }

    /** [N, 3]: each pair of the column after its row's number. */
    record Links(String name, Column<int[]> pairs, Axis axis) implements Output {
        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return 3L * Integer.BYTES * widths.applyAsInt(axis);
        }
    }

    /** A tensor of a packed batch, in which the rows lie end to end. */
    record Packed(String name, Kind kind) implements Output {
        public enum Kind {
            IDS,
            LABELS,
            POSITIONS,
            DOCUMENTS,
            BOUNDS,
            LONGEST
        }

        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return (long) Integer.BYTES
                    * (kind == Kind.BOUNDS || kind == Kind.LONGEST ? 1 : widths.applyAsInt(Axis.TOKENS));
        }
    }

    /** Each example's strings. Their bytes don't depend on padding, and are counted with the row. */
    record Strings(String name) implements Output {
        @Override
        public long rowBytes(ToIntFunction<Axis> widths) {
            return 0;
        }
    }
}
