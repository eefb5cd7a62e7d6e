package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import java.util.function.BiConsumer;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Hands a partition's records to its {@link StoredWindow}. */
final class WindowProcessor<K, V> implements Processor<K, V, Integer, Emitted> {
    private final FeedParts parts;
    private final BiConsumer<StoredWindow, Record<K, V>> handOver;
    private @Nullable StoredWindow window;

    WindowProcessor(FeedParts parts, BiConsumer<StoredWindow, Record<K, V>> handOver) {
        this.parts = parts;
        this.handOver = handOver;
    }

    @Override
    public void init(ProcessorContext<Integer, Emitted> context) {
        window = new StoredWindow(parts, context);
    }

    @Override
    public void process(Record<K, V> record) {
        handOver.accept(requireNonNull(window), record);
    }

    @Override
    public void close() {
        if (window != null) {
            window.release();
            window = null;
        }
    }
}
