package batchfeed.stream;

import static batchfeed.stream.WindowStore.NEVER;
import static java.util.function.Predicate.not;

import batchfeed.batching.Sink;
import batchfeed.batching.Window;
import batchfeed.protocol.Item;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Written;
import batchfeed.record.BadSentence;
import batchfeed.record.Batch;
import batchfeed.record.BatchAvro;
import batchfeed.record.Entry;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.registry.WireFormat;
import batchfeed.store.Store;
import batchfeed.task.Row;
import batchfeed.watch.WindowWatch;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/**
 * One partition's window in a running feed: it is kept in its store, and closed on time. A close and all that it emits
 * happen in one callback, so they share a transaction with the store's change. After an aborted transaction this is made
 * anew, since all that is held outside the store must be forgotten.
 */
final class StoredWindow implements Sink, Restarting.State {
    static final String POOLS = "pools";

    private final FeedParts parts;
    private final ProcessorContext<Integer, Emitted> context;
    private final int partition;
    private final long maxWait;
    private final int minSentences;
    private final WindowStore store;
    private final Window window;
    private final WindowWatch watch;
    private WindowStore.@Nullable Contents unread;
    private @Nullable List<Entry> storedCarried;
    private Cursor cursor;
    private long lastParcel;
    private long openedAt;
    private long carriedAt;
    private long now;
    private boolean isSweeping;
    private @Nullable Cancellable timer;

    StoredWindow(FeedParts parts, ProcessorContext<Integer, Emitted> context, Store pools) {
        this.parts = parts;
        this.context = context;
        partition = context.taskId().partition();
        maxWait = parts.pipeline().config().window().maxWait().toMillis();
        minSentences = parts.pipeline().config().window().minSentences();
        store = new WindowStore(context.getStateStore(WindowStore.NAME));
        window = parts.pipeline().window(partition, parts.sentencePartitions(), parts.fingerprint(), pools);
        watch = new WindowWatch(parts.pipeline(), parts.fingerprint());
        WindowStore.Contents stored = store.load(partition);
        unread = stored;
        window.restore(
                stored.state().window(),
                stored.carried().stream()
                        .filter(not(parts.pipeline()::holdsOut))
                        .toList(),
                stored.state().shares());
        cursor = stored.state().cursor();
        lastParcel = stored.state().lastParcel();
        openedAt = stored.state().openedAt();
        carriedAt = stored.state().carriedAt();
        parts.labels().markStale();
        parts.stats().windowOpenedAt(partition, openedAt);
        arm(1); // The context has no clock yet; the timer is told the time.
    }

    /** Takes records straight from its sentence partition. */
    void accept(Bundle bundle) {
        begin(context.currentSystemTimeMs());
        for (ConsumerRecord<byte[], byte[]> record : bundle.records()) {
            Cursor next = Cursor.at(record);
            if (cursor.admits(next, record.topic(), partition)) {
                cursor = next;
                accept(parts.input().read(record));
            }
        }
        finish();
    }

    /** Takes what the intake has dealt it. With several windows that crosses a topic, whose tail may come again. */
    void accept(Parcel parcel) {
        begin(context.currentSystemTimeMs());
        long offset = parts.sentencePartitions() > 1
                ? context.recordMetadata().orElseThrow().offset()
                : lastParcel + 1;
        if (offset > lastParcel) {
            lastParcel = offset;
            parcel.items().forEach(this::accept);
        }
        finish();
    }

    @Override
    public void release() {
        parts.stats().windowOpenedAt(partition, NEVER);
        disarm();
    }

    private void accept(Item item) {
        Marker marker = item instanceof Item.Marked marked ? marked.marker() : null;
        if (marker == Marker.LABELS) {
            parts.labels().markStale();
            parts.labels().refresh();
        }
        window.accept(item, this);
        if (marker == Marker.END) {
            tally();
            forward(Emitted.END);
        }
        if (marker != null) {
            context.commit();
        }
    }

    /** The stored sentences are added again at the first chance to emit, because they may fill today's window. */
    private void begin(long time) {
        now = time;
        window.forget(parts.forgotten().get());
        isSweeping = window.sweepSome();
        WindowStore.Contents stored = unread;
        if (stored == null) {
            return;
        }
        unread = null;
        parts.labels().refresh();
        store.clearOpen();
        stored.carried().stream().filter(parts.pipeline()::holdsOut).forEach(this::rejectHeldOut);
        while (!stored.open().isEmpty()) {
            for (Entry entry : stored.state().entries(stored.open().remove(), partition)) {
                if (stored.state().format() == 1 && entry.origin().offset() > cursor.offset()) {
                    cursor = new Cursor(Cursor.UNKNOWN_EPOCH, entry.origin().offset());
                }
                if (parts.pipeline().holdsOut(entry)) {
                    rejectHeldOut(entry);
                } else {
                    window.add(entry.kind(), entry.origin(), entry.body(), this);
                }
            }
        }
    }

    private void rejectHeldOut(Entry entry) {
        if (entry.kind() == Entry.Kind.FRESH) {
            rejected(Rejected.of(
                    new BadSentence(Reason.HELD_OUT, "it matches a file that was held out while it waited in a window"),
                    entry.origin(),
                    entry.body()));
        }
    }

    private void onTimer(long time) {
        disarm();
        begin(time);
        // Another machine's clock may have been ahead of this one.
        openedAt = Math.min(openedAt, now);
        carriedAt = Math.min(carriedAt, now);
        closeIfDue();
        save();
        disarm();
        long oldest = carriedAt == NEVER ? openedAt : carriedAt;
        if (isSweeping || !isDue(oldest)) { // Or else it is too small, and closes when sentences come.
            arm(isSweeping ? 1 : Math.max(1, oldest + maxWait - now));
        }
    }

    private void finish() {
        if (minSentences > 1) {
            closeIfDue();
        }
        save();
        if (isSweeping) {
            disarm();
            arm(1);
        }
    }

    /** A window with nothing but rejects closes too, since that makes no batch. */
    private void closeIfDue() {
        if (isDue(openedAt) && (window.holds(minSentences) || !window.holds(1))) {
            if (isDue(carriedAt)) {
                window.flush(this);
            } else {
                window.close(this);
            }
            context.commit();
        } else if (isDue(carriedAt)) {
            window.flushCarried(this);
            finishClose();
            context.commit();
        }
    }

    private boolean isDue(long since) {
        return since != NEVER && now - since >= maxWait;
    }

    @Override
    public void kept(Entry entry) {
        store.append(entry);
        if (openedAt == NEVER) {
            openedAt = now;
            arm(maxWait);
        }
    }

    @Override
    public void pooled() {
        watch.pooled();
    }

    @Override
    public void closing(List<Row> fresh) {
        watch.fresh(fresh, openedAt);
    }

    @Override
    public void closed(long nanoseconds) {
        if (watch.isFull()) {
            tally();
        }
        parts.stats().closeTook(nanoseconds);
        store.clearOpen();
        openedAt = NEVER;
        if (window.carried().stream().allMatch(entry -> entry.window() == window.number() - 1)) {
            carriedAt = now;
        }
        finishClose();
    }

    private void finishClose() {
        if (window.carried().isEmpty()) {
            carriedAt = NEVER;
        }
        forward(Emitted.CLOSED);
        arm(maxWait);
    }

    /** Kafka Streams may commit after any callback. */
    @SuppressWarnings("ReferenceEquality") // The window makes a new list at each change.
    private void save() {
        window.save(this);
        tally();
        if (window.carried() != storedCarried) {
            storedCarried = window.carried();
            store.replaceCarried(window.carried());
            carriedAt = window.carried().isEmpty() ? NEVER : carriedAt;
        }
        store.putAppended();
        store.put(new WindowStore.State(
                window.number(), cursor, openedAt, carriedAt, window.size(), lastParcel, window.shares()));
        parts.stats().windowOpenedAt(partition, openedAt);
    }

    /** Every tick costs a transaction, so there is a timer only while something waits. One already set is earlier. */
    private void arm(long milliseconds) {
        if (timer == null && (isSweeping || openedAt != NEVER || carriedAt != NEVER)) {
            timer = context.schedule(Duration.ofMillis(milliseconds), PunctuationType.WALL_CLOCK_TIME, this::onTimer);
        }
    }

    private void disarm() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }

    @Override
    public void batch(Batch batch) {
        parts.stats().batch(batch);
        watch.batch(batch);
        forward(new Emitted(Emitted.Kind.BATCH, BatchAvro.encodeUnnumbered(batch)));
    }

    @Override
    public void rejected(Rejected rejected) {
        parts.stats().rejected(rejected.code());
        watch.rejected(rejected.code());
        Record<Integer, Emitted> record = new Record<>(
                partition,
                new Emitted(Emitted.Kind.REJECTED, WireFormat.frame(parts.rejectedSchemaId(), rejected.encode())),
                now);
        Written.addVersion(record.headers());
        context.forward(record);
    }

    private void tally() {
        if (!watch.isEmpty()) {
            forward(new Emitted(Emitted.Kind.TALLY, watch.take(now, window.shares())));
        }
    }

    private void forward(Emitted emitted) {
        context.forward(new Record<>(partition, emitted, now));
    }
}
