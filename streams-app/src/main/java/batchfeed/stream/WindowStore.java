package batchfeed.stream;

import batchfeed.batching.Share;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.record.Body;
import batchfeed.record.Entry;
import batchfeed.record.Origin;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * One partition's open window, as it is kept in a logged key-value store.
 *
 * <p>Kafka Streams commits between any two records and gives no warning, so every sentence must be in the store when
 * its {@link Bundle} ends. A key for each would double the feed's cost. Instead the newest sentences form a chunk that
 * is put again, under the same key, as it grows. The store's cache absorbs these puts, so the changelog sees a chunk
 * once per commit at most, and never if its window opened and closed between two commits. Keys are slot numbers that
 * every window reuses, which keeps the compacted changelog as small as the largest window.
 *
 * <p>In Avro's primitives. Key -1: the {@link State}, led by the format, which is also that of the chunks. Keys 0, 1,
 * ...: chunks of open sentences. Keys -2, -3, ...: chunks of carried ones. A chunk is a run of {@link Entry}s; in format
 * 1, of offset, window, place and the sentence under the first schema. Whoever loads it writes it all anew.
 */
final class WindowStore {
    static final String NAME = "window";
    static final int STATE_KEY = -1;

    /** In place of a time, when there is nothing that waits. */
    static final long NEVER = 0;

    private static final int FORMAT = 2;
    private static final int CHUNK_BYTES = 16 << 10;

    /**
     * What is known beside the sentences.
     *
     * @param cursor the last input that was dealt with; in format 1, unless an open sentence is later
     * @param openedAt when the first open sentence came
     * @param carriedAt since when the oldest carried sentence has been held back
     * @param sentences those of the open window; not in format 1
     * @param lastParcel the last offset taken from the topic by which the stages reach this window
     */
    record State(
            int format,
            long window,
            Cursor cursor,
            long openedAt,
            long carriedAt,
            int sentences,
            long lastParcel,
            List<Share> shares) {
        static final State FRESH = new State(0, Cursor.START, NEVER, NEVER, 0, -1, List.of());

        State(
                long window,
                Cursor cursor,
                long openedAt,
                long carriedAt,
                int sentences,
                long lastParcel,
                List<Share> shares) {
            this(FORMAT, window, cursor, openedAt, carriedAt, sentences, lastParcel, shares);
        }

        static State decode(byte[] bytes) {
            AvroInput in = new AvroInput(bytes, 0);
            return StoredFormat.check(in.number(), FORMAT, "the window store") == 1
                    ? new State(
                            1,
                            in.number(),
                            new Cursor(Cursor.UNKNOWN_EPOCH, in.number()),
                            in.number(),
                            in.number(),
                            0,
                            -1,
                            List.of())
                    : new State(
                            in.number(),
                            Cursor.read(in),
                            in.number(),
                            in.number(),
                            in.integer(),
                            in.number(),
                            in.array(Integer.MAX_VALUE, () -> Share.read(in)));
        }

        List<Entry> entries(byte[] chunk, int partition) {
            List<Entry> entries = new ArrayList<>();
            for (AvroInput in = new AvroInput(chunk, 0); !in.atEnd(); ) {
                Entry.Kind kind = format == 1 ? Entry.Kind.FRESH : Entry.Kind.values()[in.integer()];
                Origin origin = format == 1 ? new Origin(null, partition, in.number()) : Origin.read(in);
                long arrivedIn = in.number();
                int place = in.integer();
                entries.add(new Entry(
                        kind, origin, format == 1 ? new Body(1, in.bytes()) : Body.read(in), arrivedIn, place));
            }
            return entries;
        }
    }

    /** @param open its chunks, to be decoded one at a time, since the window may be too large to hold twice */
    record Contents(State state, List<Entry> carried, Deque<byte[]> open) {}

    private final KeyValueStore<Integer, byte[]> store;
    private final AvroOutput chunk = new AvroOutput(2 * CHUNK_BYTES);
    private boolean chunkChanged;
    private int openSlots;
    private int carriedSlots;

    WindowStore(KeyValueStore<Integer, byte[]> store) {
        this.store = store;
    }

    /** Reads everything; this comes before any write. */
    Contents load(int partition) {
        byte[] stored = store.get(STATE_KEY);
        State state = stored == null ? State.FRESH : State.decode(stored);
        NavigableMap<Integer, byte[]> chunks = new TreeMap<>();
        try (KeyValueIterator<Integer, byte[]> all = store.all()) {
            all.forEachRemaining(pair -> chunks.put(pair.key, pair.value));
        }
        Collection<byte[]> open = chunks.tailMap(STATE_KEY, false).values();
        Collection<byte[]> carried =
                chunks.headMap(STATE_KEY, false).descendingMap().values();
        openSlots = open.size();
        carriedSlots = carried.size();
        return new Contents(
                state,
                carried.stream()
                        .flatMap(bytes -> state.entries(bytes, partition).stream())
                        .toList(),
                new ArrayDeque<>(open));
    }

    void put(State state) {
        AvroOutput out = new AvroOutput(64).number(FORMAT).number(state.window());
        store.put(
                STATE_KEY,
                state.cursor()
                        .writeTo(out)
                        .number(state.openedAt())
                        .number(state.carriedAt())
                        .number(state.sentences())
                        .number(state.lastParcel())
                        .array(state.shares(), share -> share.writeTo(out))
                        .toBytes());
    }

    /** The entry is safe only after {@link #putAppended()}. */
    void append(Entry entry) {
        if (chunk.size() == 0 || chunk.size() >= CHUNK_BYTES) {
            putAppended();
            chunk.clear();
            openSlots++;
        }
        write(chunk, entry);
        chunkChanged = true;
    }

    void putAppended() {
        if (chunkChanged) {
            store.put(openSlots - 1, chunk.toBytes());
            chunkChanged = false;
        }
    }

    void clearOpen() {
        while (openSlots > 0) {
            store.put(--openSlots, null);
        }
        chunk.clear();
        chunkChanged = false;
    }

    void replaceCarried(List<Entry> carried) {
        AvroOutput out = new AvroOutput(2 * CHUNK_BYTES);
        int slots = 0;
        for (int i = 0; i < carried.size(); i++) {
            if (write(out, carried.get(i)).size() >= CHUNK_BYTES || i == carried.size() - 1) {
                store.put(carriedKey(slots++), out.toBytes());
                out.clear();
            }
        }
        while (carriedSlots > slots) {
            store.put(carriedKey(--carriedSlots), null);
        }
        carriedSlots = slots;
    }

    private static AvroOutput write(AvroOutput out, Entry entry) {
        entry.origin().writeTo(out.number(entry.kind().ordinal()));
        return entry.body().writeTo(out.number(entry.window()).number(entry.place()));
    }

    private static int carriedKey(int slot) {
        return STATE_KEY - 1 - slot;
    }
}
