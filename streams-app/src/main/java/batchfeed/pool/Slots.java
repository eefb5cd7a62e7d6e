package batchfeed.pool;

import static java.util.Objects.requireNonNull;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.record.Body;
import batchfeed.record.Origin;
import batchfeed.store.Space;
import batchfeed.store.Store;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The stored sentences of one window's pools. Only the strata's sizes are in memory. */
public final class Slots {
    /** @param indexed whether it can be found by its id, which costs a write */
    public record Kept(Origin origin, Body body, boolean indexed) {}

    private final Store store;
    private final Map<String, NavigableMap<String, Stratum>> pools = new HashMap<>();
    private final Map<String, Integer> sizes = new HashMap<>();
    private final Set<Stratum> changed = new LinkedHashSet<>();

    public Slots(Store store) {
        this.store = store;
        for (byte[] key : store.keysStartingWith(Space.POOL_STRATUM.key().toBytes())) {
            AvroInput names = new AvroInput(key, 1);
            AvroInput counts = new AvroInput(requireNonNull(store.get(key)), 0);
            Stratum stratum = stratum(names.string(), names.string());
            resize(stratum, counts.integer());
            stratum.offered = counts.number();
        }
        changed.clear();
    }

    /** Takes every sentence with this id out of every pool. */
    public void withdraw(String id) {
        byte[] prefix = idKey(id).toBytes();
        // Removing one may move another, so the rest are looked up again.
        for (List<byte[]> keys = store.keysStartingWith(prefix);
                !keys.isEmpty();
                keys = store.keysStartingWith(prefix)) {
            AvroInput place = new AvroInput(keys.get(0), prefix.length);
            remove(stratum(place.string(), place.string()), place.integer());
        }
    }

    /** Changes are safe only after this. */
    public void save() {
        changed.forEach(stratum -> store.put(
                stratum.key(Space.POOL_STRATUM.key()).toBytes(),
                new AvroOutput(24).number(stratum.size).number(stratum.offered).toBytes()));
        changed.clear();
    }

    int size(String pool) {
        return sizes.getOrDefault(pool, 0);
    }

    /** In the order of their names, so that draws repeat after a restart. */
    NavigableMap<String, Stratum> strata(String pool) {
        return pools.computeIfAbsent(pool, name -> new TreeMap<>());
    }

    Stratum stratum(String pool, String name) {
        return strata(pool).computeIfAbsent(name, unused -> new Stratum(pool, name));
    }

    void countOffer(Stratum stratum) {
        stratum.offered++;
        changed.add(stratum);
    }

    Kept get(Stratum stratum, int slot) {
        AvroInput in = new AvroInput(requireNonNull(store.get(slotKey(stratum, slot))), 0);
        return new Kept(Origin.read(in), Body.read(in), in.bool());
    }

    void append(Stratum stratum, Kept sentence) {
        write(stratum, stratum.size, sentence);
        resize(stratum, 1);
    }

    void replace(Stratum stratum, int slot, Kept sentence) {
        index(stratum, slot, get(stratum, slot), null);
        write(stratum, slot, sentence);
    }

    /** The last sentence takes its slot. */
    void remove(Stratum stratum, int slot) {
        int last = stratum.size - 1;
        Kept moved = get(stratum, last);
        index(stratum, last, moved, null);
        if (slot < last) {
            replace(stratum, slot, moved);
        }
        store.put(slotKey(stratum, last), null);
        resize(stratum, -1);
    }

    private void write(Stratum stratum, int slot, Kept sentence) {
        AvroOutput value =
                sentence.origin().writeTo(new AvroOutput(sentence.body().bytes().length + 48));
        store.put(
                slotKey(stratum, slot),
                sentence.body().writeTo(value).bool(sentence.indexed()).toBytes());
        index(stratum, slot, sentence, new byte[1]);
    }

    private void index(Stratum stratum, int slot, Kept sentence, byte @Nullable [] mark) {
        String id = sentence.indexed() ? sentence.body().id() : null;
        if (id != null) {
            store.put(stratum.key(idKey(id)).number(slot).toBytes(), mark);
        }
    }

    private void resize(Stratum stratum, int by) {
        stratum.size += by;
        sizes.merge(stratum.pool, by, Integer::sum);
        changed.add(stratum);
    }

    private static AvroOutput idKey(String id) {
        return Space.POOL_ID.key().string(Space.shortened(id));
    }

    /** Big-endian, so that a growing pool writes its keys in order. */
    private static byte[] slotKey(Stratum stratum, int slot) {
        return stratum.key(Space.POOL_SLOT.key())
                .raw(ByteBuffer.allocate(Integer.BYTES).putInt(slot).array())
                .toBytes();
    }
}
