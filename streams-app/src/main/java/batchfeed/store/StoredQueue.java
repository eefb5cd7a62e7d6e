package batchfeed.store;

import static java.util.Objects.requireNonNull;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** First in, first out, with each value's time. Only its two ends and the oldest value are in memory. */
public final class StoredQueue {
    public record Timed(long time, byte[] value) {}

    private final Store store;
    private final Space space;
    private long head;
    private long tail;
    private boolean changed;
    private @Nullable Timed oldest;

    public StoredQueue(Store store, Space space) {
        this.store = store;
        this.space = space;
        byte[] ends = store.get(space.key().toBytes());
        if (ends != null) {
            AvroInput in = new AvroInput(ends, 0);
            head = in.number();
            tail = in.number();
        }
    }

    public void add(long time, byte[] value) {
        store.put(
                key(tail++),
                new AvroOutput(value.length + 16).number(time).bytes(value).toBytes());
        changed = true;
    }

    public @Nullable Timed peek() {
        if (oldest == null && head < tail) {
            AvroInput in = new AvroInput(requireNonNull(store.get(key(head))), 0);
            oldest = new Timed(in.number(), in.bytes());
        }
        return oldest;
    }

    public void remove() {
        store.put(key(head++), null);
        oldest = null;
        changed = true;
    }

    public boolean isEmpty() {
        return head == tail;
    }

    /** Changes are safe only after this. */
    public void save() {
        if (changed) {
            store.put(
                    space.key().toBytes(),
                    new AvroOutput(24).number(head).number(tail).toBytes());
            changed = false;
        }
    }

    private byte[] key(long place) {
        return space.key()
                .raw(ByteBuffer.allocate(Long.BYTES).putLong(place).array())
                .toBytes();
    }
}
