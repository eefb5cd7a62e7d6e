package batchfeed.store;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gathers writes and hands them on together, in the order of their keys, which RocksDB takes faster. */
public final class BufferedStore implements Store {
    private static final int ENOUGH_BYTES = 256 << 10;

    private final Store store;
    private final Map<byte[], byte @Nullable []> unsaved = new TreeMap<>(Arrays::compareUnsigned);
    private int bytes;

    public BufferedStore(Store store) {
        this.store = store;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return unsaved.containsKey(key) ? unsaved.get(key) : store.get(key);
    }

    @Override
    public void put(byte[] key, byte @Nullable [] value) {
        unsaved.put(key, value);
        bytes += key.length + (value == null ? 0 : value.length);
        if (bytes >= ENOUGH_BYTES) {
            save();
        }
    }

    @Override
    public List<byte[]> keysFrom(byte[] first, int most) {
        save();
        return store.keysFrom(first, most);
    }

    /** Writes are safe only after this. */
    public void save() {
        store.putAll(unsaved);
        unsaved.clear();
        bytes = 0;
    }
}
