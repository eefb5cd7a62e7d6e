package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** A processor whose state outside its stores is made anew whenever Kafka Streams initializes it, as after an aborted transaction. */
final class Restarting<K, V, O, S extends Restarting.State> implements Processor<K, V, Integer, O> {
    interface State {
        /** The task is closing. */
        void release();
    }

    private final Function<ProcessorContext<Integer, O>, S> opener;
    private final BiConsumer<S, Record<K, V>> handOver;
    private @Nullable S state;

    Restarting(Function<ProcessorContext<Integer, O>, S> opener, BiConsumer<S, Record<K, V>> handOver) {
        this.opener = opener;
        this.handOver = handOver;
    }

    @Override
    public void init(ProcessorContext<Integer, O> context) {
        state = opener.apply(context);
    }

    @Override
    public void process(Record<K, V> record) {
        handOver.accept(requireNonNull(state), record);
    }

    @Override
    public void close() {
        if (state != null) {
            state.release();
            state = null;
        }
    }
}
