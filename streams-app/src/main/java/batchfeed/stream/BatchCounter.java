package batchfeed.stream;

import batchfeed.config.Topics;
import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Progress;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Reads how far the {@link Sequencer} has counted from its changelog, which retention does not empty. */
public final class BatchCounter {
    private BatchCounter() {}

    public static Progress read(TopicScan scan, Topics topics) {
        Map<Integer, byte[]> stored = new HashMap<>();
        scan.tails(changelog(topics), 4, record -> stored.put(record.partition(), record.value()), stored::containsKey);
        byte[] newest = stored.get(0);
        if (newest == null) {
            return new Progress(0, 0);
        }
        Sequencer.Counts counts = Sequencer.Counts.decode(newest);
        return new Progress(
                counts.next(), Arrays.stream(counts.endsByPartition()).min().orElseThrow());
    }

    static String changelog(Topics topics) {
        return FeedTopology.changelog(topics, Sequencer.STORE);
    }
}
