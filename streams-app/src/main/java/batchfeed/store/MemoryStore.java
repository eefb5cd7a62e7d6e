package batchfeed.store;

import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

public final class MemoryStore implements Store {
    private final NavigableMap<byte[], byte[]> values = new TreeMap<>(Arrays::compareUnsigned);

    @Override
    public byte @Nullable [] get(byte[] key) {
        return values.get(key);
    }

    @Override
    public void put(byte[] key, byte @Nullable [] value) {
        values.compute(key, (same, earlier) -> value);
    }

    @Override
    public List<byte[]> keysFrom(byte[] first, int most) {
        return values.tailMap(first).keySet().stream().limit(most).toList();
    }
}
