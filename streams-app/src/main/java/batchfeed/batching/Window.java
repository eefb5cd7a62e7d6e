package batchfeed.batching;

import batchfeed.config.FeedConfig;
import batchfeed.plan.Planner;
import batchfeed.protocol.Item;
import batchfeed.protocol.Marker;
import batchfeed.record.Batch;
import batchfeed.record.Body;
import batchfeed.record.Entry;
import batchfeed.record.Origin;
import batchfeed.task.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Gathers one partition's sentences, and makes batches of them when it is closed. Not safe on several threads.
 *
 * <p>Nothing leaves before a close, rejections included. So its whole state is its number, the carried sentences and the
 * sentences added since, and whoever stores those can rebuild it exactly.
 */
public final class Window {
    /** What a sentence costs beyond its bytes, so that a flood of tiny bad records also fills a window. */
    private static final int ENTRY_BYTES = 32;

    private static final int SHUFFLE_PLACE = -1;

    private final FeedConfig config;
    private final int partition;
    private final Encoder encoder;
    private final Planner planner;
    private final Function<Planner.Group, Batch> collator;

    private long number;
    private List<Entry> carried = List.of();
    private @Nullable List<Row> carriedRows;
    private List<Entry> entries = new ArrayList<>();
    private Encoder.Encoded encoded = new Encoder.Encoded();
    private int encodedEntries;
    private long bytes;

    Window(
            FeedConfig config,
            int partition,
            Encoder encoder,
            Planner planner,
            Function<Planner.Group, Batch> collator) {
        this.config = config;
        this.partition = partition;
        this.encoder = encoder;
        this.planner = planner;
        this.collator = collator;
    }

    /** Takes up where a stored window stood; its open sentences are then added again. */
    public void restore(long windowNumber, List<Entry> carriedEntries) {
        number = windowNumber;
        carried = List.copyOf(carriedEntries);
        carriedRows = null;
    }

    /** Takes what the intake hands on. A full window closes, and so does any at a flush or an end. */
    public void accept(Item item, Sink sink) {
        if (item instanceof Item.Posted posted) {
            add(Entry.Kind.FRESH, posted.origin(), posted.body(), sink);
        } else if (item instanceof Item.Refused refused) {
            sink.rejected(refused.rejected());
        } else if (item instanceof Item.Marked marked && marked.marker() == Marker.LABELS) {
            // What was refused for its label may now pass.
            encoded = new Encoder.Encoded();
            encodedEntries = 0;
        } else if (item instanceof Item.Marked) {
            flush(sink);
        }
    }

    /** Also for the entries of a stored window, which closes in pieces if the config's is smaller. */
    public void add(Entry.Kind kind, Origin origin, Body body, Sink sink) {
        Entry entry = new Entry(kind, origin, body, number, entries.size());
        entries.add(entry);
        bytes += body.bytes().length + ENTRY_BYTES;
        sink.kept(entry);
        if (holds(config.window().sentences()) || bytes >= config.window().maxBytes()) {
            close(sink);
        }
    }

    /** Whether it has this many accepted sentences. Finding out may tokenize them. */
    public boolean holds(int sentences) {
        if (entries.size() - encoded.rejected.size() >= sentences) {
            encodePending();
        }
        return entries.size() - encoded.rejected.size() >= sentences;
    }

    /** Emits the batches and rejections; with {@code leftover: carry}, an unfilled last batch stays. */
    public void close(Sink sink) {
        close(sink, config.window().carry());
    }

    /** Emits everything. */
    public void flush(Sink sink) {
        close(sink, false);
    }

    /** Emits only the carried sentences. */
    public void flushCarried(Sink sink) {
        planner.plan(takeCarriedRows(sink), List.of()).forEach(group -> sink.batch(collator.apply(group)));
    }

    /** How many windows of this partition have closed. */
    public long number() {
        return number;
    }

    /** The sentences in the open window. */
    public int size() {
        return entries.size();
    }

    public List<Entry> carried() {
        return carried;
    }

    private void close(Sink sink, boolean mayCarry) {
        long start = System.nanoTime();
        encodePending();

        List<Row> opening = takeCarriedRows(sink);
        encoded.rejected.forEach(refusal -> sink.rejected(refusal.toRejected()));
        List<Planner.Group> groups = new ArrayList<>(planner.plan(opening, encoded.rows));
        if (mayCarry && !groups.isEmpty() && canWait(groups.get(groups.size() - 1))) {
            List<Row> rows = groups.remove(groups.size() - 1).rows();
            carried = rows.stream().map(Row::entry).toList();
            carriedRows = rows;
        }
        if (config.batch().shuffle() && !groups.isEmpty()) {
            // A batch of nothing but carried rows belongs to the last window, and so comes first.
            int fixed = groups.get(0).rows().size() <= opening.size() ? 1 : 0;
            Collections.shuffle(
                    groups.subList(fixed, groups.size()),
                    new Random(Encoder.seed(config.batch().seed(), partition, number, SHUFFLE_PLACE)));
        }
        groups.forEach(group -> sink.batch(collator.apply(group)));
        number += entries.isEmpty() ? 0 : 1;
        entries = new ArrayList<>();
        encoded = new Encoder.Encoded();
        encodedEntries = 0;
        bytes = 0;
        sink.closed(System.nanoTime() - start);
    }

    /** Part of a split sentence is never carried: after a restart with another max-length it would be another part. */
    private static boolean canWait(Planner.Group last) {
        return last.end() == Planner.End.ROWS_RAN_OUT && last.rows().stream().allMatch(row -> row.parts() == 1);
    }

    private List<Row> takeCarriedRows(Sink sink) {
        List<Row> rows = carriedRows;
        if (rows == null) {
            Encoder.Encoded restored = encoder.encode(carried, partition);
            restored.rejected.forEach(refusal -> sink.rejected(refusal.toRejected()));
            rows = restored.rows;
        }
        carried = List.of();
        carriedRows = List.of();
        return rows;
    }

    private void encodePending() {
        encoded.addAll(encoder.encode(entries.subList(encodedEntries, entries.size()), partition));
        encodedEntries = entries.size();
    }
}
