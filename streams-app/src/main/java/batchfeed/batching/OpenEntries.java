package batchfeed.batching;

import static java.util.Objects.requireNonNullElse;

import batchfeed.record.Body;
import batchfeed.record.Entry;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The entries of an open window, and the rows and refusals of as many as have been encoded. */
final class OpenEntries {
    private final List<Entry> entries = new ArrayList<>();

    /** The places of withdrawn sentences, and of their withdrawals. */
    private final BitSet gone = new BitSet();

    /** Filled only as far as a withdrawal has needed it. */
    private final Map<String, List<Entry>> byId = new HashMap<>();

    private Encoder.Encoded encoded = new Encoder.Encoded();
    private int encodedPlaces;
    private int indexedPlaces;
    private int size;
    private long bytes;

    Entry add(Entry.Kind kind, Origin origin, Body body, long window) {
        Entry entry = new Entry(kind, origin, body, window, entries.size());
        if (kind == Entry.Kind.WITHDRAWAL) {
            for (Entry old : requireNonNullElse(byId().remove(body.id()), List.<Entry>of())) {
                remove(old);
            }
            gone.set(entry.place());
            encoded.rejected.removeIf(refusal -> gone.get(refusal.entry().place()));
        } else {
            size++;
        }
        entries.add(entry);
        bytes += Window.bytesOf(body);
        return entry;
    }

    void forget(Forgotten forgotten) {
        entries.stream()
                .filter(entry -> forgotten.has(entry.origin(), entry.body()))
                .forEach(this::remove);
        encoded.rejected.removeIf(refusal -> gone.get(refusal.entry().place()));
    }

    boolean has(String id) {
        return byId().containsKey(id);
    }

    int places() {
        return entries.size();
    }

    /** The sentences that have not been withdrawn. */
    int size() {
        return size;
    }

    /** Exact once all are encoded. */
    int atMostAccepted() {
        return size - encoded.rejected.size();
    }

    long bytes() {
        return bytes;
    }

    void encode(Encoder encoder, int partition) {
        List<Entry> pending = entries.subList(encodedPlaces, entries.size());
        encoded.addAll(encoder.encode(
                gone.isEmpty()
                        ? pending
                        : pending.stream()
                                .filter(entry -> !gone.get(entry.place()))
                                .toList(),
                partition));
        encodedPlaces = entries.size();
    }

    void forgetEncoding() {
        encoded = new Encoder.Encoded();
        encodedPlaces = 0;
    }

    /** The rows and refusals of all that have not been withdrawn. */
    Encoder.Encoded finish(Encoder encoder, int partition) {
        encode(encoder, partition);
        if (!gone.isEmpty()) {
            encoded.rows.removeIf(row -> gone.get(row.entry().place()));
        }
        return encoded;
    }

    private void remove(Entry entry) {
        size -= gone.get(entry.place()) ? 0 : 1;
        gone.set(entry.place());
    }

    private Map<String, List<Entry>> byId() {
        for (; indexedPlaces < entries.size(); indexedPlaces++) {
            Entry entry = entries.get(indexedPlaces);
            String id = gone.get(indexedPlaces) ? null : entry.body().id();
            if (id != null) {
                byId.computeIfAbsent(id, unused -> new ArrayList<>(1)).add(entry);
            }
        }
        return byId;
    }
}
