package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.intake.Intake;
import batchfeed.protocol.Item;
import batchfeed.protocol.Marker;
import batchfeed.record.AvroInput;
import batchfeed.record.Forgotten;
import batchfeed.store.FilteredStore;
import batchfeed.store.Space;
import batchfeed.store.Store;
import batchfeed.store.StoredQueue;
import java.time.Duration;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/**
 * The one intake of a running feed, with what only a live stream needs: records that come again, deadlines, and ends
 * that wait for the inputs. Kafka Streams cannot pause one topic, so what follows such an end waits in the store.
 * After an aborted transaction this is made anew.
 */
final class StoredIntake implements Restarting.State {
    static final String STORE = "intake";

    private static final long NOT_DUE = Long.MAX_VALUE;
    private static final long RECHECK_MILLIS = 250;

    /** Kafka Streams can commit and stop only between ticks, so each is a small piece of work. */
    private static final int HELD_PER_TICK = 4096;

    private static final int LARGE_BYTES = 16 << 10;
    private static final int CHUNKS_PER_TICK = 16;

    private final ProcessorContext<Integer, Parcel> context;
    private final Topics topics;
    private final boolean joins;
    private final Supplier<Forgotten> forgotten;
    private final Store store;
    private final IntakeProgress progress;
    private final Dealer dealer;
    private final Intake intake;
    private final StoredQueue held;
    private final Horizon ofInputs;
    private final Horizon ofAll;
    private @Nullable Cancellable timer;
    private long timerDue = NOT_DUE;

    StoredIntake(FeedParts parts, Staging staging, ProcessorContext<Integer, Parcel> context) {
        this.context = context;
        FeedConfig config = parts.pipeline().config();
        topics = config.topics();
        joins = config.stages().join() != null;
        forgotten = parts.forgotten();
        Store disk = new DiskStore(context.getStateStore(STORE));
        store = joins || config.stages().dedupe() != null ? new FilteredStore(disk) : disk;
        progress = IntakeProgress.load(store, staging.first());
        dealer = new Dealer(progress);
        intake = parts.pipeline().intake(store, progress.endsSent(), this::deal);
        held = new StoredQueue(store, Space.HELD);
        ofInputs = new Horizon(staging, topics.inputs());
        ofAll = new Horizon(staging, topics.posted());
        if (nextDue() != NOT_DUE) {
            arm(0, 1); // The context has no clock yet; the timer is told the time.
        }
    }

    void accept(Parcel parcel) {
        long now = context.currentSystemTimeMs();
        intake.forget(forgotten.get());
        TopicPartition from = requireNonNull(parcel.from());
        boolean isOwn = from.topic().equals(topics.sentences());
        Cursor cursor = progress.cursors().getOrDefault(from, Cursor.START);
        for (int i = 0; i < parcel.items().size(); i++) {
            if (cursor.admits(parcel.cursors().get(i), from.topic(), from.partition())) {
                cursor = parcel.cursors().get(i);
                Item item = parcel.items().get(i);
                boolean waits = isOwn
                        && !is(Marker.LABELS, item)
                        && (!held.isEmpty()
                                || (is(Marker.END, item) && !topics.inputs().isEmpty()));
                if (waits) {
                    held.add(now, Parcel.encode(item));
                } else {
                    intake.accept(item, now);
                }
            }
        }
        progress.cursors().put(from, cursor);
        finish(now, 1);
    }

    @Override
    public void release() {
        if (timer != null) {
            timer.cancel();
        }
        timer = null;
        timerDue = NOT_DUE;
    }

    private void onTimer(long now) {
        release();
        intake.forget(forgotten.get());
        boolean hasMore = releaseHeld(now) || intake.isSweeping();
        // What is held has been read, but may yet be some id's other half.
        long horizon = !joins ? now : held.isEmpty() ? ofAll.advance(intake.joinDue(), now, progress.cursors()) : 0;
        int chunks = 0;
        while (chunks < CHUNKS_PER_TICK && intake.expireSome(horizon, now)) {
            chunks++;
        }
        finish(now, hasMore || chunks == CHUNKS_PER_TICK ? 1 : RECHECK_MILLIS);
    }

    /** Tells whether more could follow at once. */
    private boolean releaseHeld(long now) {
        for (int count = 0; count < HELD_PER_TICK; count++) {
            StoredQueue.Timed oldest = held.peek();
            if (oldest == null) {
                return false;
            }
            Item item = Parcel.read(new AvroInput(oldest.value(), 0));
            if (is(Marker.END, item)
                    && ofInputs.advance(Math.min(oldest.time(), now), now, progress.cursors())
                            < Math.min(oldest.time(), now)) {
                return false;
            }
            held.remove();
            intake.accept(item, now);
            if (oldest.value().length > LARGE_BYTES) {
                return true;
            }
        }
        return true;
    }

    private void deal(Item item) {
        dealer.deal(item, intake::ends);
    }

    private void finish(long now, long soonest) {
        intake.sweepSome();
        dealer.send((window, parcel) -> {
            context.forward(new Record<>(window, parcel, now));
            if (parcel.hasMarker()) {
                context.commit();
            }
        });
        held.save();
        intake.save();
        progress.save(store);
        long due = Math.max(nextDue(), now + soonest);
        if (due != NOT_DUE && due + RECHECK_MILLIS < timerDue) {
            arm(due, due - now);
        }
    }

    private long nextDue() {
        return held.isEmpty() && !intake.isSweeping() ? Math.min(intake.joinDue(), intake.dedupeDue()) : 0;
    }

    /** Every tick costs a transaction, so there is a timer only for what is due next. */
    private void arm(long due, long milliseconds) {
        release();
        timerDue = due;
        timer = context.schedule(Duration.ofMillis(milliseconds), PunctuationType.WALL_CLOCK_TIME, this::onTimer);
    }

    private static boolean is(Marker marker, Item item) {
        return item instanceof Item.Marked marked && marked.marker() == marker;
    }
}
