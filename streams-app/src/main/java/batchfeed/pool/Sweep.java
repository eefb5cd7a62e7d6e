package batchfeed.pool;

import batchfeed.record.Forgotten;
import batchfeed.store.Store;
import batchfeed.store.SweptVersion;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Takes forgotten sentences out of the pools, a few at a time, so that others get their room. No draw gives one meanwhile.
 * It goes down each stratum, since a removal moves the last sentence, which has then been looked at.
 */
public final class Sweep {
    private static final int SLOTS_AT_A_TIME = 4096;

    private final Slots slots;
    private final SweptVersion swept;
    private final Deque<Stratum> left = new ArrayDeque<>();
    private long version;
    private int unseen;

    public Sweep(Slots slots, Store store) {
        this.slots = slots;
        swept = new SweptVersion(store);
    }

    public void begin(Forgotten forgotten) {
        slots.hide(forgotten);
        version = forgotten.version();
        left.clear();
        left.addAll(slots.strata());
        unseen = Integer.MAX_VALUE;
    }

    public boolean isFinished() {
        return swept.covers(version);
    }

    /** Only while it is not finished. */
    public void goOn() {
        for (int looked = 0; looked < SLOTS_AT_A_TIME && !left.isEmpty(); looked++) {
            Stratum stratum = left.getFirst();
            unseen = Math.min(unseen, stratum.size) - 1;
            if (unseen < 0) {
                left.removeFirst();
                unseen = Integer.MAX_VALUE;
            } else if (slots.get(stratum, unseen) == null) {
                // With the offers that it stood for, or later sentences would have too little chance to stay.
                stratum.offered -= stratum.offered / stratum.size;
                slots.remove(stratum, unseen);
            }
        }
        if (left.isEmpty()) {
            swept.reach(version);
        }
    }
}
