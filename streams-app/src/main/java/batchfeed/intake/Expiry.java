package batchfeed.intake;

import static java.util.Objects.requireNonNull;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.store.Space;
import batchfeed.store.Store;
import batchfeed.store.StoredQueue;
import java.util.function.ObjLongConsumer;

/** A store's keys in the order of their times. They go in chunks, because a write for each would double a stage's cost. */
final class Expiry {
    private static final int CHUNK_BYTES = 16 << 10;

    private final StoredQueue chunks;
    private final AvroOutput chunk = new AvroOutput(2 * CHUNK_BYTES);
    private long chunkTime;

    Expiry(Store store, Space space) {
        chunks = new StoredQueue(store, space);
    }

    void add(long time, byte[] key) {
        if (time != chunkTime || chunk.size() >= CHUNK_BYTES) {
            endChunk();
        }
        chunkTime = time;
        chunk.bytes(key);
    }

    /** When the oldest key will have this age; {@code Long.MAX_VALUE} if there is none. */
    long due(long age) {
        endChunk();
        StoredQueue.Timed oldest = chunks.peek();
        return oldest == null ? Long.MAX_VALUE : oldest.time() + age;
    }

    /** Takes the oldest chunk, and hands over each key with its time. */
    void takeOldest(ObjLongConsumer<byte[]> action) {
        StoredQueue.Timed oldest = requireNonNull(chunks.peek());
        chunks.remove();
        for (AvroInput keys = new AvroInput(oldest.value(), 0); !keys.atEnd(); ) {
            action.accept(keys.bytes(), oldest.time());
        }
    }

    void save() {
        endChunk();
        chunks.save();
    }

    private void endChunk() {
        if (chunk.size() > 0) {
            chunks.add(chunkTime, chunk.toBytes());
            chunk.clear();
        }
    }
}
