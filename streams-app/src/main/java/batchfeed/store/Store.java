package batchfeed.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Bytes by key: on disk and in the feed's transactions, or in memory for {@code preview}. */
public interface Store {
    byte @Nullable [] get(byte[] key);

    /** Null deletes it. */
    void put(byte[] key, byte @Nullable [] value);

    List<byte[]> keysStartingWith(byte[] prefix);
}
