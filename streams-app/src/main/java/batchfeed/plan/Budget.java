package batchfeed.plan;

import static java.util.Objects.requireNonNull;

import batchfeed.config.BatchConfig;
import batchfeed.config.FeedConfig;
import batchfeed.task.Axis;
import batchfeed.task.Layout;
import batchfeed.task.Output;
import batchfeed.task.Row;
import batchfeed.task.Side;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The bounds on one batch: rows, tokens and bytes. */
final class Budget {
    /** The names, shapes and fingerprint of a batch, generously. */
    private static final int FIXED_BYTES = 2048;

    /** A row's entries in the per-row arrays, at their longest. */
    private static final int ROW_BYTES = 40;

    private static final int LENGTH_PREFIX_BYTES = 4;
    private static final int MOST_BYTES_PER_CHAR = 3;

    private final BatchConfig config;
    private final Output[] outputs;
    private final List<Axis> axes;
    private final Map<Axis, Integer> places = new HashMap<>();
    private final Side[] sides;
    private final boolean withStrings;

    /** With room for the longest name of an input topic, since looking up each row's would wait for memory. */
    private final long rowBytes;

    Budget(FeedConfig feed, Layout layout) {
        this.config = feed.batch();
        this.rowBytes = ROW_BYTES
                + feed.stages().inputs().stream()
                        .mapToLong(input -> textBytes(input.topic()))
                        .max()
                        .orElse(0);
        this.outputs = layout.outputs().toArray(Output[]::new);
        Set<Axis> used = new LinkedHashSet<>();
        tensorBytes(axis -> used.add(axis) ? 1 : 0);
        this.axes = List.copyOf(used);
        axes.forEach(axis -> places.put(axis, places.size()));
        this.sides = layout.sides().toArray(Side[]::new);
        this.withStrings = layout.outputs().stream().anyMatch(Output.Strings.class::isInstance);
    }

    boolean admits(Row row) {
        return ownBytes(row) + (config.pack() ? 0 : tensorBytes(axis -> width(row, axis)))
                <= config.maxBytes() - FIXED_BYTES;
    }

    Load newLoad() {
        return new Load();
    }

    private int width(Row row, Axis axis) {
        int extent = row.example().extent(axis);
        return axis.rounded() && config.padToMultipleOf() > 1 ? config.roundUp(extent) : extent;
    }

    private int tokens(Row row) {
        int tokens = sides.length == 0 ? row.example().length() : 0;
        for (Side side : sides) {
            tokens += side.tokens(row.example());
        }
        return tokens;
    }

    private long tensorBytes(ToIntFunction<Axis> widths) {
        long bytes = 0;
        for (Output output : outputs) {
            bytes += output.rowBytes(widths);
        }
        return bytes;
    }

    /** The bytes of a row that no padding changes. */
    private long ownBytes(Row row) {
        long bytes = rowBytes + textBytes(row.id()) + textBytes(row.source());
        if (withStrings) {
            for (String string : row.example().strings()) {
                bytes += LENGTH_PREFIX_BYTES + (long) MOST_BYTES_PER_CHAR * string.length();
            }
        }
        return config.pack() ? bytes + tensorBytes(axis -> width(row, axis)) : bytes;
    }

    private static long textBytes(@Nullable String text) {
        return text == null ? 0 : (long) MOST_BYTES_PER_CHAR * text.length();
    }

    /** A batch that is being filled. */
    final class Load {
        private final List<Row> rows = new ArrayList<>();
        private final int[] widths = new int[axes.size()];
        private int longest;
        private long realTokens;
        private long bytesBesidePadded = FIXED_BYTES;
        private long paddedRowBytes = config.pack() ? 0 : tensorBytes(axis -> 0);
        private boolean stoppedByBytes;

        /** Takes the row if every bound allows; the first is always taken. */
        boolean offer(Row row) {
            int length = tokens(row);
            if (!rows.isEmpty() && !hasRoomFor(length, row)) {
                return false;
            }
            long own = ownBytes(row);
            boolean widens = widens(row);
            long widened = widens ? tensorBytes(axis -> widened(row, axis)) : paddedRowBytes;
            if (!rows.isEmpty() && bytesBesidePadded + own + widened * (rows.size() + 1) > config.maxBytes()) {
                stoppedByBytes = true;
                return false;
            }
            for (int axis = 0; widens && axis < widths.length; axis++) {
                widths[axis] = Math.max(widths[axis], width(row, axes.get(axis)));
            }
            rows.add(row);
            longest = Math.max(longest, length);
            realTokens += counted(length);
            bytesBesidePadded += own;
            paddedRowBytes = widened;
            return true;
        }

        /** The tokens still free in a packed batch. */
        int room() {
            return (int) (config.maxTokens() - realTokens);
        }

        boolean isEmpty() {
            return rows.isEmpty();
        }

        Planner.Group group() {
            return new Planner.Group(
                    rows,
                    stoppedByBytes
                            ? Planner.End.BYTES
                            : hasRoomFor(1, rows.get(0)) ? Planner.End.ROWS_RAN_OUT : Planner.End.BUDGET);
        }

        private boolean hasRoomFor(int length, Row row) {
            int count = rows.size() + 1;
            int widest = sides.length == 0 ? Math.max(longest, length) : 0;
            long placesEach = config.roundUp(widest);
            for (Side side : sides) {
                int longestRow = side.longest(axis -> widened(row, axis));
                widest = Math.max(widest, longestRow);
                placesEach += (long) side.names().size() * config.roundUp(longestRow);
            }
            for (int i = 0; i < config.limits().size(); i++) {
                BatchConfig.Limit limit = config.limits().get(i);
                if (widest > limit.longerThan() && count > limit.maxSentences()) {
                    return false;
                }
            }
            long tokens = config.countReal() || config.pack() ? realTokens + counted(length) : count * placesEach;
            return count <= config.maxSentences() && tokens <= config.maxTokens();
        }

        private int widened(Row row, Axis axis) {
            return Math.max(widths[requireNonNull(places.get(axis))], width(row, axis));
        }

        private boolean widens(Row row) {
            for (int axis = 0; !config.pack() && axis < widths.length; axis++) {
                if (row.example().extent(axes.get(axis)) > widths[axis]) {
                    return true;
                }
            }
            return false;
        }

        private int counted(int length) {
            return config.pack() ? length : Math.max(length, config.minLength());
        }
    }
}
