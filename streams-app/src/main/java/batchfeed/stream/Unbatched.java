package batchfeed.stream;

import batchfeed.config.Topics;
import batchfeed.intake.Intake;
import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Item;
import batchfeed.record.Entry;
import batchfeed.record.Origin;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Reads from the stores' changelogs which sentences wait in the join or in a window. */
public final class Unbatched {
    private Unbatched() {}

    /** Hands over the position and the id of each. */
    public static void read(TopicScan scan, Topics topics, BiConsumer<Origin, @Nullable String> action) {
        if (StageStatus.waiting(scan, topics).orElse(0) > 0) {
            Map<ByteBuffer, Item.Posted> halves = new HashMap<>();
            scan.all(
                    FeedTopology.changelog(topics, StoredIntake.STORE),
                    record -> halves.compute(
                            ByteBuffer.wrap(record.key()),
                            (key, earlier) -> Intake.waitingHalf(record.key(), record.value())));
            halves.values()
                    .forEach(half -> action.accept(half.origin(), half.body().id()));
        }
        Map<Integer, Map<Integer, byte[]>> windows = new HashMap<>();
        scan.all(
                FeedTopology.changelog(topics, WindowStore.NAME),
                record -> windows.computeIfAbsent(record.partition(), partition -> new HashMap<>())
                        .compute(ByteBuffer.wrap(record.key()).getInt(), (key, earlier) -> record.value()));
        windows.forEach((partition, chunks) -> {
            byte[] stored = chunks.remove(WindowStore.STATE_KEY);
            WindowStore.State state = stored == null ? WindowStore.State.FRESH : WindowStore.State.decode(stored);
            chunks.values().stream()
                    .flatMap(chunk -> state.entries(chunk, partition).stream())
                    .filter(entry -> entry.kind() == Entry.Kind.FRESH)
                    .forEach(entry -> action.accept(entry.origin(), entry.body().id()));
        });
    }
}
