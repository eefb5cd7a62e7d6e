package batchfeed.store;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Bytes by key: on disk and in the feed's transactions, or in memory for {@code preview}. */
public interface Store {
    byte @Nullable [] get(byte[] key);

    /** A value that is one number; 0 if there is none. */
    default long number(byte[] key) {
        byte[] stored = get(key);
        return stored == null ? 0 : new AvroInput(stored, 0).number();
    }

    default void putNumber(byte[] key, long number) {
        put(key, new AvroOutput(16).number(number).toBytes());
    }

    /** Null deletes it. */
    void put(byte[] key, byte @Nullable [] value);

    default void putAll(Map<byte[], byte @Nullable []> values) {
        values.forEach(this::put);
    }

    /** In the order of their unsigned bytes, starting with {@code first} or the next one that is there. */
    List<byte[]> keysFrom(byte[] first, int most);

    /** For a kind of key that has few. */
    default List<byte[]> keysIn(Space space) {
        byte[] prefix = space.key().toBytes();
        for (int most = 16; ; most *= 4) {
            List<byte[]> keys = keysFrom(prefix, most).stream()
                    .takeWhile(key -> key[0] == prefix[0])
                    .toList();
            if (keys.size() < most) {
                return keys;
            }
        }
    }
}
