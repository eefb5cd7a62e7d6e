package batchfeed.stream;

import batchfeed.config.Topics;
import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Progress;
import batchfeed.record.AvroInput;
import java.util.Collections;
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
        AvroInput in = new AvroInput(newest, 0);
        in.number();
        long next = in.number();
        return new Progress(next, Collections.min(in.array(Integer.MAX_VALUE, in::number)));
    }

    static String changelog(Topics topics) {
        return topics.applicationId() + "-" + Sequencer.STORE + "-changelog";
    }
}
