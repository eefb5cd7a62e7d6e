package batchfeed.pool;

import static java.util.Objects.requireNonNull;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.record.Body;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.store.Space;
import batchfeed.store.Store;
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
    public record Kept(Origin origin, Body body) {}

    private static final byte[] WITHDRAWALS_KEY = Space.POOL_WITHDRAWN.key().toBytes();

    private final Store store;
    private final Pages pages;
    private final Map<String, NavigableMap<String, Stratum>> pools = new HashMap<>();
    private final Map<String, Integer> sizes = new HashMap<>();
    private final Set<Stratum> changed = new LinkedHashSet<>();

    /** Their number is the clock that tells whether a sentence was kept before its id was withdrawn. */
    private long withdrawals;

    private Forgotten forgotten = Forgotten.NOTHING;

    public Slots(Store store) {
        this.store = store;
        pages = new Pages(store);
        withdrawals = store.number(WITHDRAWALS_KEY);
        for (byte[] key : store.keysIn(Space.POOL_STRATUM)) {
            AvroInput names = new AvroInput(key, 1);
            AvroInput counts = new AvroInput(requireNonNull(store.get(key)), 0);
            Stratum stratum = stratum(names.string(), names.string());
            resize(stratum, counts.integer());
            stratum.offered = counts.number();
            stratum.hasLoose = counts.bool();
        }
        changed.clear();
    }

    /**
     * No sentence that any pool now has with this id will be drawn. It is dropped when a draw comes upon it, since
     * finding it by its id would cost every sentence a write.
     */
    public void withdraw(String id) {
        if (sizes.values().stream().anyMatch(size -> size > 0)) {
            store.putNumber(withdrawalKey(id), ++withdrawals);
            store.putNumber(WITHDRAWALS_KEY, withdrawals);
        }
    }

    /** Changes are safe only after this. */
    public void save() {
        pages.save();
        changed.forEach(stratum -> store.put(
                stratum.key(Space.POOL_STRATUM.key()).toBytes(),
                new AvroOutput(24)
                        .number(stratum.size)
                        .number(stratum.offered)
                        .bool(stratum.hasLoose)
                        .toBytes()));
        changed.clear();
    }

    void hide(Forgotten latest) {
        forgotten = latest;
    }

    /** Of every pool, be it in the config or not. */
    List<Stratum> strata() {
        return pools.values().stream().flatMap(pool -> pool.values().stream()).toList();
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

    /** Null if it has been withdrawn or forgotten. */
    @Nullable
    Kept get(Stratum stratum, int slot) {
        AvroInput in = new AvroInput(pages.get(stratum, slot), 0);
        Kept kept = new Kept(Origin.read(in), Body.read(in));
        long keptAt = in.number();
        String id = keptAt == withdrawals ? null : kept.body().id();
        boolean isWithdrawn = id != null && store.number(withdrawalKey(id)) > keptAt;
        return isWithdrawn || forgotten.has(kept.origin(), kept.body()) ? null : kept;
    }

    void append(Stratum stratum, Kept sentence) {
        pages.append(stratum, encode(sentence));
        resize(stratum, 1);
    }

    void replace(Stratum stratum, int slot, Kept sentence) {
        pages.replace(stratum, slot, encode(sentence));
        changed.add(stratum);
    }

    /** The last sentence takes its slot. */
    void remove(Stratum stratum, int slot) {
        if (slot < stratum.size - 1) {
            pages.replace(stratum, slot, pages.get(stratum, stratum.size - 1));
        }
        pages.removeLast(stratum);
        resize(stratum, -1);
    }

    private byte[] encode(Kept sentence) {
        AvroOutput value =
                sentence.origin().writeTo(new AvroOutput(sentence.body().bytes().length + 48));
        return sentence.body().writeTo(value).number(withdrawals).toBytes();
    }

    private void resize(Stratum stratum, int by) {
        stratum.size += by;
        sizes.merge(stratum.pool, by, Integer::sum);
        changed.add(stratum);
    }

    private static byte[] withdrawalKey(String id) {
        return Space.POOL_WITHDRAWN.key().string(Space.shortened(id)).toBytes();
    }
}
