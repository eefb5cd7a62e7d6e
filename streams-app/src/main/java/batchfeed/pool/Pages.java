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
 * small it is. A value that is large, or replaces another, is loose: it has a key of its own, which outranks its page.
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
        byte[] loose = stratum.hasLoose ? store.get(key(Space.POOL_LOOSE, stratum, slot)) : null;
        Page page = Page.of(stratum, slot);
        return loose != null ? loose : (changed.containsKey(page) ? changed.get(page) : read(page)).get(slot % SLOTS);
    }

    void append(Stratum stratum, byte[] value) {
        boolean isLarge = value.length >= LARGE_BYTES;
        toChange(stratum, stratum.size).add(isLarge ? new byte[0] : value);
        if (isLarge) {
            replace(stratum, stratum.size, value);
        }
    }

    void replace(Stratum stratum, int slot, byte[] value) {
        stratum.hasLoose = true;
        store.put(key(Space.POOL_LOOSE, stratum, slot), value);
    }

    void removeLast(Stratum stratum) {
        int slot = stratum.size - 1;
        toChange(stratum, slot).remove(slot % SLOTS);
        if (stratum.hasLoose) {
            store.put(key(Space.POOL_LOOSE, stratum, slot), null);
        }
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
