package batchfeed.store;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.record.Forgotten;

/** The {@link Forgotten#version()} that a store has been cleared of, so that a restart does not go through it again. */
public final class SweptVersion {
    private static final byte[] KEY = Space.SWEPT.key().toBytes();

    private final Store store;
    private long swept;

    public SweptVersion(Store store) {
        this.store = store;
        byte[] stored = store.get(KEY);
        swept = stored == null ? 0 : new AvroInput(stored, 0).number();
    }

    public boolean covers(long version) {
        return swept >= version;
    }

    public void reach(long version) {
        swept = version;
        store.put(KEY, new AvroOutput(16).number(version).toBytes());
    }
}
