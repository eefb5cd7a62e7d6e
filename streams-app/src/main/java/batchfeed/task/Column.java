package batchfeed.task;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * A run of numbers that an example can hold. A task declares any others that it needs, as constants.
 *
 * @param <T> {@code int[]} or {@code float[]}
 */
@SuppressWarnings("UnusedTypeParameter") // It types Example's accessors.
public final class Column<T> {
    private static final AtomicInteger SLOTS = new AtomicInteger();

    public static final Column<int[]> IDS = new Column<>();
    public static final Column<int[]> LABELS = new Column<>();

    /** The config's {@code columns}, in their order. */
    public static final Column<float[]> CARRIED = new Column<>();

    final int slot = SLOTS.getAndIncrement();

    Column() {}

    static int count() {
        return SLOTS.get();
    }
}
