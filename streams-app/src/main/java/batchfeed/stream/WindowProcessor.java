package batchfeed.stream;

import static batchfeed.stream.WindowStore.NEVER;
import static java.util.Objects.requireNonNull;

import batchfeed.batching.Entry;
import batchfeed.batching.Sink;
import batchfeed.batching.Window;
import batchfeed.protocol.Marker;
import batchfeed.record.BadSentence;
import batchfeed.record.Batch;
import batchfeed.record.BatchAvro;
import batchfeed.record.Rejected;
import batchfeed.registry.WireFormat;
import java.time.Duration;
import java.util.function.Consumer;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/**
 * Fills one partition's window, and closes it on count, bytes, time or a marker. A close and all that it emits happen in
 * one callback, so they share a transaction with the store's change.
 */
final class WindowProcessor implements Processor<byte[], byte[], Integer, Emitted> {
    private final FeedParts parts;
    private final long maxWait;
    private @Nullable Partition current;

    WindowProcessor(FeedParts parts) {
        this.parts = parts;
        this.maxWait = parts.pipeline().config().window().maxWait().toMillis();
    }

    /** Also called after an aborted transaction, when all that is held outside the store must be forgotten. */
    @Override
    public void init(ProcessorContext<Integer, Emitted> context) {
        current = new Partition(context);
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
        requireNonNull(current).accept(record);
    }

    @Override
    public void close() {
        if (current != null) {
            parts.stats().windowOpenedAt(current.partition, NEVER);
            current.disarm();
            current = null;
        }
    }

    private final class Partition implements Sink {
        private final ProcessorContext<Integer, Emitted> context;
        private final int partition;
        private final WindowStore store;
        private final Window window;
        private long lastOffset;
        private long openedAt;
        private long carriedAt;
        private long now;
        private @Nullable Cancellable timer;

        Partition(ProcessorContext<Integer, Emitted> context) {
            this.context = context;
            partition = context.taskId().partition();
            store = new WindowStore(context.getStateStore(WindowStore.NAME));
            window = parts.pipeline().window(partition, parts.fingerprint());
            WindowStore.Contents stored = store.load();
            window.restore(stored.state().window(), stored.carried());
            lastOffset = stored.state().lastOffset();
            for (Entry entry : stored.open()) {
                window.add(entry.offset(), entry.body());
                lastOffset = Math.max(lastOffset, entry.offset());
            }
            openedAt = stored.state().openedAt();
            carriedAt = stored.state().carriedAt();
            parts.stats().windowOpenedAt(partition, openedAt);
            arm(1); // The context has no clock yet; the timer is told the time.
        }

        void accept(Record<byte[], byte[]> record) {
            now = record.timestamp();
            Bundle bundle = Bundle.in(record.headers());
            if (bundle == null) { // With group.protocol=streams, Kafka Streams makes its own consumer.
                accept(context.recordMetadata().orElseThrow().offset(), record.value(), record.headers());
            } else {
                bundle.records().forEach(posted -> accept(posted.offset(), posted.value(), posted.headers()));
            }
            store.putAppended();
        }

        private void accept(long offset, byte @Nullable [] value, Headers headers) {
            if (offset <= lastOffset) {
                return; // Kafka forgot the group's offsets, as it does after days without a member.
            }
            lastOffset = offset;
            Marker marker = value == null || value.length == 0 ? Marker.of(headers) : null;
            if (marker != null) {
                closeWindow(window::flush);
                if (marker == Marker.END) {
                    forward(Emitted.END);
                }
                context.commit();
                return;
            }
            byte[] body;
            try {
                body = parts.input().canonical(value);
            } catch (BadSentence fault) {
                rejected(Rejected.unreadable(fault, partition, offset, value == null ? new byte[0] : value));
                save();
                return;
            }
            store.append(window.add(offset, body));
            if (openedAt == NEVER) {
                openedAt = now;
                save();
                arm(maxWait);
            }
            if (window.isFull()) {
                closeWindow(window::close);
            }
        }

        private void onTimer(long time) {
            disarm();
            now = time;
            // Another machine's clock may have been ahead of this one.
            openedAt = Math.min(openedAt, now);
            carriedAt = Math.min(carriedAt, now);
            if (isDue(openedAt)) {
                closeWindow(isDue(carriedAt) ? window::flush : window::close);
                context.commit();
            } else if (isDue(carriedAt)) {
                window.flushCarried(this);
                finishClose();
                context.commit();
            }
            long oldest = carriedAt == NEVER ? openedAt : carriedAt;
            if (oldest != NEVER) {
                disarm();
                arm(Math.max(1, oldest + maxWait - now));
            }
        }

        private boolean isDue(long since) {
            return since != NEVER && now - since >= maxWait;
        }

        private void closeWindow(Consumer<Sink> how) {
            long number = window.number();
            long start = System.nanoTime();
            how.accept(this);
            parts.stats().closeTook(System.nanoTime() - start);
            store.clearOpen();
            openedAt = NEVER;
            if (window.carried().stream().allMatch(entry -> entry.window() == number)) {
                carriedAt = now;
            }
            finishClose();
        }

        private void finishClose() {
            if (window.carried().isEmpty()) {
                carriedAt = NEVER;
            }
            store.replaceCarried(window.carried());
            save();
            forward(Emitted.CLOSED);
            arm(maxWait);
        }

        private void save() {
            store.put(new WindowStore.State(window.number(), lastOffset, openedAt, carriedAt));
            parts.stats().windowOpenedAt(partition, openedAt);
        }

        /** Every tick costs a transaction, so there is a timer only while something waits. One already set is earlier. */
        private void arm(long milliseconds) {
            if (timer == null && (openedAt != NEVER || carriedAt != NEVER)) {
                timer = context.schedule(
                        Duration.ofMillis(milliseconds), PunctuationType.WALL_CLOCK_TIME, this::onTimer);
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
            forward(new Emitted(Emitted.Kind.BATCH, BatchAvro.encodeUnnumbered(batch)));
        }

        @Override
        public void rejected(Rejected rejected) {
            parts.stats().rejected(rejected.code());
            forward(new Emitted(Emitted.Kind.REJECTED, WireFormat.frame(parts.rejectedSchemaId(), rejected.encode())));
        }

        private void forward(Emitted emitted) {
            context.forward(new Record<>(partition, emitted, now));
        }
    }
}
