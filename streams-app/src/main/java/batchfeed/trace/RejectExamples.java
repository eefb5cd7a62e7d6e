package batchfeed.trace;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.ForgottenLog;
import batchfeed.protocol.Written;
import batchfeed.record.AvroInput;
import batchfeed.record.Forgotten;
import batchfeed.record.Rejected;
import batchfeed.registry.WireFormat;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Finds the newest rejects of one cause. It shows nothing that is forgotten. Not thread-safe. */
public final class RejectExamples implements AutoCloseable {
    private static final int SEARCHED_OFFSETS = 200_000;
    private static final int FIRST_STEP = 256;
    private static final int LONGEST_STEP = 16_384;

    private final TopicPartition rejected;
    private final TopicScan scan;
    private final ForgottenLog log;

    public RejectExamples(Cluster cluster, Topics topics) {
        rejected = new TopicPartition(topics.rejected(), 0);
        scan = new TopicScan(cluster);
        log = new ForgottenLog(cluster, topics);
    }

    /** Newest first. Only the topic's end is searched, as far back as {@code status} counts. */
    public List<Traced.Refused> newest(String code, int most) {
        Forgotten forgotten = log.caughtUp();
        TopicScan.Range left = scan.range(rejected).last(SEARCHED_OFFSETS);
        List<Traced.Refused> found = new ArrayList<>();
        for (int step = FIRST_STEP; left.size() > 0 && found.size() < most; step = Math.min(4 * step, LONGEST_STEP)) {
            TopicScan.Range part = left.last(step);
            Deque<Traced.Refused> newest = new ArrayDeque<>();
            scan.read(Map.of(rejected, part), record -> {
                // Decoding a reject is slow, and in every version its code comes first.
                if (new AvroInput(record.value(), WireFormat.HEADER_BYTES)
                        .string()
                        .equals(code)) {
                    Rejected reject = Written.rejected(record);
                    if (!forgotten.has(reject)) {
                        newest.addFirst(new Traced.Refused(reject));
                    }
                    if (found.size() + newest.size() > most) {
                        newest.removeLast();
                    }
                }
            });
            found.addAll(newest);
            left = new TopicScan.Range(left.start(), part.start());
        }
        return found;
    }

    @Override
    public void close() {
        scan.close();
        log.close();
    }
}
