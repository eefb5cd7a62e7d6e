package batchfeed.task;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One unpadded row. Its task fills it in, and it does not change afterwards. */
public final class Example {
    private static final int[] NO_EXTENTS = {};

    private @Nullable Object[] columns = new Object[Column.count()];
    private int[] extents = NO_EXTENTS;
    private final Axis axis;
    private final int inputLength;
    private final int targetLength;
    private List<String> strings = List.of();
    private long sortKey;
    private int targets;
    private boolean truncated;

    /** A row that is sorted and budgeted by its length on one axis. */
    Example(Axis axis, int length) {
        this(axis, length, 0);
    }

    /** A row that is sorted by both lengths and budgeted by the longer. */
    Example(Axis axis, int inputLength, int targetLength) {
        this.inputLength = inputLength;
        this.targetLength = targetLength;
        this.axis = axis;
        sortedBy(inputLength, targetLength);
    }

    Example sortedBy(int first, int second) {
        sortKey = ((long) first << Integer.SIZE) | second;
        return this;
    }

    <T> Example with(Column<T> column, T values) {
        columns = column.slot < columns.length ? columns : Arrays.copyOf(columns, Column.count());
        columns[column.slot] = values;
        return this;
    }

    /** For an axis other than those of its input and target. */
    Example extent(Axis along, int length) {
        extents = along.slot < extents.length ? extents : Arrays.copyOf(extents, along.slot + 1);
        extents[along.slot] = length;
        return this;
    }

    public int extent(Axis along) {
        if (along == axis) {
            return inputLength;
        }
        if (along == Axis.TARGET) {
            return targetLength;
        }
        return along.slot < extents.length ? extents[along.slot] : 0;
    }

    /** The axis of its input. */
    public Axis axis() {
        return axis;
    }

    Example strings(List<String> values) {
        strings = values;
        return this;
    }

    public List<String> strings() {
        return strings;
    }

    Example targets(int count) {
        targets = count;
        return this;
    }

    /** The terms that this row adds to the loss. */
    public int targets() {
        return targets;
    }

    Example truncated(boolean lostTokens) {
        truncated = lostTokens;
        return this;
    }

    public boolean truncated() {
        return truncated;
    }

    public boolean has(Column<?> column) {
        return column.slot < columns.length && columns[column.slot] != null;
    }

    @SuppressWarnings("unchecked") // Only a column's own type is ever put in its slot.
    public <T> T column(Column<T> column) {
        return (T) requireNonNull(columns[column.slot]);
    }

    /** The row's cost: what the token budget counts. With {@link Side}s, the tokens of all its own rows. */
    public int length() {
        return Math.max(inputLength, targetLength);
    }

    public long sortKey() {
        return sortKey;
    }
}
