package batchfeed.batching;

import batchfeed.config.FeedConfig;
import batchfeed.plan.Planner;
import batchfeed.protocol.Item;
import batchfeed.record.Batch;
import batchfeed.record.Body;
import batchfeed.record.Entry;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.task.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gathers one partition's sentences, and makes batches of them when it is closed. Not safe on several threads.
 *
 * <p>None of them leaves before a close, even as a rejection. So beside its pools, its whole state is its number, its shares,
 * the carried sentences and the entries added since, and whoever stores those can rebuild it exactly.
 */
public final class Window {
    /** What a sentence costs beyond its bytes, so that a flood of tiny bad records also fills a window. */
    private static final int ENTRY_BYTES = 32;

    private static final int SHUFFLE_PLACE = -1;

    private final FeedConfig config;
    private final int partition;
    private final Encoder encoder;
    private final Mixer mixer;
    private final Planner planner;
    private final Function<Planner.Group, Batch> collator;

    private long number;
    private List<Entry> carried = List.of();
    private @Nullable List<Row> carriedRows;
    private OpenEntries open = new OpenEntries();
    private Forgotten forgotten = Forgotten.NOTHING;

    Window(
            FeedConfig config,
            int partition,
            Encoder encoder,
            Mixer mixer,
            Planner planner,
            Function<Planner.Group, Batch> collator) {
        this.config = config;
        this.partition = partition;
        this.encoder = encoder;
        this.mixer = mixer;
        this.planner = planner;
        this.collator = collator;
    }

    /** Takes up where a stored window stood; its open sentences are then added again. */
    public void restore(long windowNumber, List<Entry> carriedEntries, List<Share> shares) {
        mixer.restore(shares);
        number = windowNumber;
        carried = List.copyOf(carriedEntries);
        carriedRows = null;
    }

    /** These leave now, or never come in. The pools are cleared of them by {@link #sweepSome()}. */
    public void forget(Forgotten latest) {
        if (latest.version() != forgotten.version()) {
            forgotten = latest;
            open.forget(latest);
            dropCarried(entry -> latest.has(entry.origin(), entry.body()));
            mixer.forget(latest);
        }
    }

    /** Tells whether more is left. */
    public boolean sweepSome() {
        return mixer.sweepSome();
    }

    /** Takes what the intake hands on. A full window closes, and so does any at a flush, an end or a change of shares. */
    public void accept(Item item, Sink sink) {
        if (item instanceof Item.Posted posted) {
            if (!forgotten.has(posted.origin(), posted.body(), posted.retried()) && !mixer.keeps(posted, sink)) {
                add(Entry.Kind.FRESH, posted.origin(), posted.body(), sink);
            }
        } else if (item instanceof Item.Refused refused) {
            sink.rejected(refused.rejected());
        } else if (item instanceof Item.Withdrawn withdrawn) {
            withdraw(withdrawn.id(), sink);
        } else if (item instanceof Item.Marked marked) {
            switch (marked.marker()) {
                case FLUSH, END -> flush(sink);
                case LABELS -> open.forgetEncoding(); // What was refused for its label may now pass.
                case FORGET -> {}
                case MIX -> {
                    Map<String, Double> shares = mixer.stillHolding(marked);
                    if (mixer.isChangedBy(shares)) {
                        flush(sink);
                        mixer.ask(shares);
                    }
                }
            }
        }
    }

    /** Also for the entries of a stored window, which closes in pieces if the config's is smaller. */
    public void add(Entry.Kind kind, Origin origin, Body body, Sink sink) {
        if (kind != Entry.Kind.WITHDRAWAL && forgotten.has(origin, body)) {
            return;
        }
        sink.kept(open.add(kind, origin, body, number));
        if (holds(config.window().sentences()) || open.bytes() >= mixer.freshBytes()) {
            close(sink);
        }
    }

    /** Whether it has this many accepted sentences. Finding out may tokenize them. */
    public boolean holds(int sentences) {
        if (open.atMostAccepted() >= sentences) {
            open.encode(encoder, partition);
        }
        return open.atMostAccepted() >= sentences;
    }

    /** Puts the pools in their store, which may reject sentences that were on their way there. */
    public void save(Sink sink) {
        mixer.save(sink);
    }

    public List<Share> shares() {
        return mixer.shares();
    }

    /** What each pool has given, for people. */
    public List<String> summary() {
        return mixer.summary();
    }

    static int bytesOf(Body body) {
        return body.bytes().length + ENTRY_BYTES;
    }

    private void withdraw(String id, Sink sink) {
        mixer.withdraw(id, sink);
        dropCarried(entry -> id.equals(entry.body().id()));
        if (open.has(id)) {
            add(
                    Entry.Kind.WITHDRAWAL,
                    new Origin(null, partition, 0),
                    Body.of(Sentence.builder().id(id).build()),
                    sink);
        }
    }

    private void dropCarried(Predicate<Entry> goes) {
        if (carried.stream().anyMatch(goes)) {
            carried = carried.stream().filter(goes.negate()).toList();
            carriedRows = null;
        }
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
        return open.size();
    }

    public List<Entry> carried() {
        return carried;
    }

    private void close(Sink sink, boolean mayCarry) {
        long start = System.nanoTime();
        Encoder.Encoded encoded = open.finish(encoder, partition);
        List<Row> opening = takeCarriedRows(sink);
        encoded.rejected.forEach(refusal -> sink.rejected(refusal.toRejected()));
        sink.closing(encoded.rows);
        encoded.rows.addAll(
                mixer.topUp(encoded.rows, number, open.places(), config.window().maxBytes() - open.bytes(), sink));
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
        number += open.places() == 0 ? 0 : 1;
        open = new OpenEntries();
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
}
