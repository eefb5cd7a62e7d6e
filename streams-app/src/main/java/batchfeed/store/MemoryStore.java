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
    public List<byte[]> keysStartingWith(byte[] prefix) {
        return values.tailMap(prefix).keySet().stream()
                .takeWhile(key ->
                        key.length >= prefix.length && Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length))
                .toList();
    }
}
