package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import batchfeed.protocol.Marker;
import batchfeed.protocol.Progress;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.registry.WireFormat;
import batchfeed.watch.Recorder;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * Numbers finished batches, deals them out over the batch partitions, and merges the sentence partitions' ends. A feed
 * has exactly one, so the feed's history is kept here too. Its output's key is the partition to write to.
 *
 * <p>Store format 1, in Avro's primitives, under key 0: the format, the next number, each sentence partition's ends,
 * and, unless the bytes end there, the last offset taken from the internal topic.
 */
final class Sequencer extends ContextualProcessor<Integer, Emitted, Integer, byte[]> {
    static final String STORE = "sequence";
    static final String HISTORY = "history";

    private static final int FORMAT = 1;
    private static final int KEY = 0;

    record Counts(long next, long[] endsByPartition, long lastOffset) {
        static Counts fresh(int partitions) {
            return new Counts(0, new long[partitions], -1);
        }

        static Counts decode(byte[] stored) {
            AvroInput in = new AvroInput(stored, 0);
            StoredFormat.check(in.number(), FORMAT, "the batch counter");
            return new Counts(in.number(), in.longs(), in.atEnd() ? -1 : in.number());
        }
    }

    private final FeedParts parts;
    private final int batchPartitions;
    private final long[] endsByPartition;
    private long next;
    private long ends;
    private long lastOffset;
    private @Nullable Recorder recorder;

    Sequencer(FeedParts parts) {
        this.parts = parts;
        this.batchPartitions = parts.pipeline().config().topics().batchPartitions();
        this.endsByPartition = new long[parts.sentencePartitions()];
    }

    @Override
    public void init(ProcessorContext<Integer, byte[]> context) {
        super.init(context);
        byte[] stored = store().get(KEY);
        Counts counts = stored == null ? Counts.fresh(endsByPartition.length) : Counts.decode(stored);
        next = counts.next();
        lastOffset = counts.lastOffset();
        System.arraycopy(counts.endsByPartition(), 0, endsByPartition, 0, endsByPartition.length);
        ends = Arrays.stream(endsByPartition).min().orElseThrow();
        KeyValueStore<Integer, byte[]> history = context.getStateStore(HISTORY);
        recorder = new Recorder(
                parts.pipeline().task(), parts.fingerprint(), parts.sentencePartitions(), history::get, history::put);
    }

    @Override
    public void process(Record<Integer, Emitted> record) {
        if (parts.sentencePartitions() > 1) {
            long offset = context().recordMetadata().orElseThrow().offset();
            if (offset <= lastOffset) {
                return; // Kafka forgot the group's offsets, and the internal topic's tail comes again.
            }
            lastOffset = offset;
        }
        switch (record.value().kind()) {
            case BATCH -> number(record.value().body(), record.timestamp());
            case CLOSED -> {
                announce(false, record.timestamp());
                if (parts.sentencePartitions() > 1) {
                    context().commit(); // The window has already waited for its own commit.
                }
            }
            case END -> end(record.key(), record.timestamp());
            case TALLY -> record(record.value().body());
            case REJECTED -> throw new IllegalStateException("rejections take no number");
        }
    }

    private void number(byte[] unnumbered, long time) {
        byte[] head = WireFormat.frame(
                parts.batchSchemaId(), new AvroOutput(16).number(next).toBytes());
        byte[] value = ByteBuffer.allocate(head.length + unnumbered.length)
                .put(head)
                .put(unnumbered)
                .array();
        Record<Integer, byte[]> batch = new Record<>((int) (next % batchPartitions), value, time);
        new Progress(next, ends).addToBatch(batch.headers());
        context().forward(batch);
        next++;
        save();
    }

    private void record(byte[] tally) {
        requireNonNull(recorder).add(tally, next);
        save(); // With the offset, so that the tally never counts twice.
    }

    private void end(int partition, long time) {
        endsByPartition[partition]++;
        save();
        if (Arrays.stream(endsByPartition).allMatch(count -> count > ends)) {
            ends++;
            announce(true, time);
            context().commit();
        }
    }

    private void announce(boolean isEnd, long time) {
        for (int partition = 0; partition < batchPartitions; partition++) {
            Record<Integer, byte[]> progress = new Record<>(partition, null, time);
            new Progress(next, ends).addToProgressRecord(progress.headers());
            if (isEnd) {
                Marker.END.addTo(progress.headers());
            }
            context().forward(progress);
        }
    }

    private void save() {
        store().put(
                        KEY,
                        new AvroOutput(64)
                                .number(FORMAT)
                                .number(next)
                                .longs(endsByPartition)
                                .number(lastOffset)
                                .toBytes());
    }

    private KeyValueStore<Integer, byte[]> store() {
        return context().getStateStore(STORE);
    }
}
