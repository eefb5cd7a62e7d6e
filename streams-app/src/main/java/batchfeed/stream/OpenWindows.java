package batchfeed.stream;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.record.Entry;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Reads, from the end of the window store's changelog, what each partition is holding back. */
public final class OpenWindows {
    /**
     * A partition with sentences that are in no batch yet.
     *
     * @param sentences those of the open window
     * @param carrying whether an earlier window's last batch waits too
     * @param since when the oldest began to wait
     */
    public record OpenWindow(int partition, int sentences, boolean carrying, Instant since) {}

    private static final long FIRST_LOOK = 1024;

    private final Map<Integer, byte[]> chunks = new HashMap<>();
    private WindowStore.@Nullable State stored;

    private OpenWindows() {}

    public static List<OpenWindow> read(Cluster cluster, FeedConfig config) {
        List<OpenWindow> windows = new ArrayList<>();
        try (TopicScan scan = new TopicScan(cluster)) {
            states(scan, config.topics()).forEach((partition, state) -> {
                boolean carrying = state.carriedAt() != WindowStore.NEVER;
                if (carrying || state.openedAt() != WindowStore.NEVER) {
                    windows.add(new OpenWindow(
                            partition,
                            state.sentences(),
                            carrying,
                            Instant.ofEpochMilli(carrying ? state.carriedAt() : state.openedAt())));
                }
            });
        }
        return windows;
    }

    /** By partition, as today's format has them. */
    static Map<Integer, WindowStore.State> states(TopicScan scan, Topics topics) {
        Map<Integer, OpenWindows> tails = new HashMap<>();
        IntFunction<OpenWindows> tailOf = partition -> tails.computeIfAbsent(partition, unused -> new OpenWindows());
        scan.tails(
                FeedTopology.changelog(topics, WindowStore.NAME),
                FIRST_LOOK,
                record -> tailOf.apply(record.partition()).note(record),
                partition -> tailOf.apply(partition).isKnown());
        Map<Integer, WindowStore.State> states = new TreeMap<>();
        tails.forEach((partition, tail) -> tail.state().ifPresent(state -> states.put(partition, state)));
        return states;
    }

    private void note(ConsumerRecord<byte[], byte[]> record) {
        int key = ByteBuffer.wrap(record.key()).getInt();
        if (key == WindowStore.STATE_KEY) {
            stored = WindowStore.State.decode(record.value());
        } else if (key >= 0 && (stored == null || stored.format() == 1)) {
            chunks.compute(key, (slot, earlier) -> record.value());
        }
    }

    private boolean isKnown() {
        return state().filter(
                        state -> state.format() > 1 || state.openedAt() == WindowStore.NEVER || state.sentences() > 0)
                .isPresent();
    }

    /** Format 1 leaves the count and the cursor to its newest sentence. */
    private Optional<WindowStore.State> state() {
        WindowStore.State state = stored;
        if (state == null || state.format() > 1) {
            return Optional.ofNullable(state);
        }
        return chunks.values().stream()
                .flatMap(chunk -> state.entries(chunk, 0).stream())
                .filter(entry -> entry.window() == state.window())
                .max(Comparator.comparingInt(Entry::place))
                .map(newest -> new WindowStore.State(
                        1,
                        state.window(),
                        new Cursor(
                                Cursor.UNKNOWN_EPOCH,
                                Math.max(
                                        state.cursor().offset(), newest.origin().offset())),
                        state.openedAt(),
                        state.carriedAt(),
                        newest.place() + 1,
                        -1,
                        List.of()))
                .or(() -> Optional.of(state));
    }
}
