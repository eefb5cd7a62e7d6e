package batchfeed.pool;

import static java.util.Objects.requireNonNull;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.store.Space;
import batchfeed.store.Store;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The bytes in each stratum's slots, several slots to a key, because a logged write costs about 10 microseconds however
 * small it is. A large value has a key of its own, and is empty in its page.
 */
final class Pages {
    private static final int SLOTS = 8;
    private static final int LARGE_BYTES = 1024;
    private static final int MOST_CHANGED = 256;

    private record Page(Stratum stratum, int number) {
        static Page of(Stratum stratum, int slot) {
            return new Page(stratum, slot / SLOTS);
        }

        byte[] key() {
            return Pages.key(Space.POOL_PAGE, stratum, number);
        }
    }

    private final Store store;
    private final Map<Page, List<byte[]>> changed = new LinkedHashMap<>();

    Pages(Store store) {
        this.store = store;
    }

    byte[] get(Stratum stratum, int slot) {
        Page page = Page.of(stratum, slot);
        byte[] value = (changed.containsKey(page) ? changed.get(page) : read(page)).get(slot % SLOTS);
        return value.length > 0 ? value : requireNonNull(store.get(key(Space.POOL_LARGE, stratum, slot)));
    }

    /** @param slot one that is in use, or the first that is not */
    void set(Stratum stratum, int slot, byte[] value) {
        List<byte[]> values = toChange(stratum, slot);
        byte[] inPage = value.length < LARGE_BYTES ? value : new byte[0];
        if (slot == stratum.size) {
            values.add(inPage);
        } else {
            dropIfLarge(stratum, slot, values.set(slot % SLOTS, inPage));
        }
        if (inPage.length == 0) {
            store.put(key(Space.POOL_LARGE, stratum, slot), value);
        }
    }

    void removeLast(Stratum stratum) {
        int slot = stratum.size - 1;
        dropIfLarge(stratum, slot, toChange(stratum, slot).remove(slot % SLOTS));
    }

    /** Changes are safe only after this. */
    void save() {
        changed.forEach((page, values) -> {
            AvroOutput out = new AvroOutput(2 * LARGE_BYTES);
            store.put(
                    page.key(),
                    values.isEmpty() ? null : out.array(values, out::bytes).toBytes());
        });
        changed.clear();
    }

    private List<byte[]> toChange(Stratum stratum, int slot) {
        if (changed.size() >= MOST_CHANGED) {
            save();
        }
        boolean startsPage = slot == stratum.size && slot % SLOTS == 0;
        return changed.computeIfAbsent(
                Page.of(stratum, slot), page -> new ArrayList<>(startsPage ? List.of() : read(page)));
    }

    private void dropIfLarge(Stratum stratum, int slot, byte[] wasInPage) {
        if (wasInPage.length == 0) {
            store.put(key(Space.POOL_LARGE, stratum, slot), null);
        }
    }

    private List<byte[]> read(Page page) {
        AvroInput in = new AvroInput(requireNonNull(store.get(page.key())), 0);
        return in.array(SLOTS, in::bytes);
    }

    /** Big-endian, so that a growing pool writes its keys in order. */
    private static byte[] key(Space space, Stratum stratum, int number) {
        return stratum.key(space.key())
                .raw(ByteBuffer.allocate(Integer.BYTES).putInt(number).array())
                .toBytes();
    }
}
