package batchfeed.task;

import java.util.concurrent.atomic.AtomicInteger;

/** An axis along which rows differ in length. A task declares any others that it needs, as constants. */
public final class Axis {
    private static final AtomicInteger SLOTS = new AtomicInteger();

    public static final Axis TOKENS = new Axis(true);
    public static final Axis TARGET = new Axis(true);
    public static final Axis WORDS = new Axis(false);

    final int slot = SLOTS.getAndIncrement();
    private final boolean rounded;

    Axis(boolean rounded) {
        this.rounded = rounded;
    }

    /** Whether {@code pad-to-multiple-of} applies. */
    public boolean rounded() {
        return rounded;
    }
}
