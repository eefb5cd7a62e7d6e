package batchfeed.store;

import batchfeed.record.Forgotten;

/** The {@link Forgotten#version()} that a store has been cleared of, so that a restart does not go through it again. */
public final class SweptVersion {
    private static final byte[] KEY = Space.SWEPT.key().toBytes();

    private final Store store;
    private long swept;

    public SweptVersion(Store store) {
        this.store = store;
        swept = store.number(KEY);
    }

    public boolean covers(long version) {
        return swept >= version;
    }

    public void reach(long version) {
        swept = version;
        store.putNumber(KEY, version);
    }
}
