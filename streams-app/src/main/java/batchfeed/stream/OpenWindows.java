package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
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

    private WindowStore.@Nullable State state;
    private final Map<Integer, byte[]> chunks = new HashMap<>();

    private OpenWindows() {}

    public static List<OpenWindow> read(Cluster cluster, FeedConfig config) {
        List<OpenWindow> windows = new ArrayList<>();
        try (TopicScan scan = new TopicScan(cluster)) {
            for (TopicPartition partition :
                    scan.partitions(config.topics().applicationId() + "-" + WindowStore.NAME + "-changelog")) {
                OpenWindows tail = new OpenWindows();
                long offsets = FIRST_LOOK;
                while (!scan.last(partition, offsets, tail::note) && !tail.isKnown()) {
                    offsets *= 8;
                }
                tail.window(partition.partition()).ifPresent(windows::add);
            }
        }
        return windows;
    }

    private void note(ConsumerRecord<byte[], byte[]> record) {
        int key = ByteBuffer.wrap(record.key()).getInt();
        if (key == WindowStore.STATE_KEY) {
            state = WindowStore.State.decode(record.value());
        } else if (key >= 0 && (state == null || state.format() == 1)) {
            chunks.compute(key, (slot, earlier) -> record.value());
        }
    }

    private boolean isKnown() {
        return state != null && (state.format() > 1 || state.openedAt() == WindowStore.NEVER || openSentences() > 0);
    }

    private int openSentences() {
        WindowStore.State known = requireNonNull(state);
        return known.format() > 1
                ? known.sentences()
                : chunks.values().stream()
                        .flatMap(chunk -> known.entries(chunk, 0).stream())
                        .filter(entry -> entry.window() == known.window())
                        .mapToInt(entry -> entry.place() + 1)
                        .max()
                        .orElse(0);
    }

    private Optional<OpenWindow> window(int partition) {
        if (state == null || (state.openedAt() == WindowStore.NEVER && state.carriedAt() == WindowStore.NEVER)) {
            return Optional.empty();
        }
        boolean carrying = state.carriedAt() != WindowStore.NEVER;
        return Optional.of(new OpenWindow(
                partition,
                openSentences(),
                carrying,
                Instant.ofEpochMilli(carrying ? state.carriedAt() : state.openedAt())));
    }
}
