package batchfeed.trace;

import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.FeedDescription;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/** Finds the posted records that are only a part of their sentence, and without which it cannot be traced. */
public record PostedHalves(TopicScan scan, Cluster cluster, FeedConfig config, FeedDescription feed) {
    public void find(Map<TopicPartition, TopicScan.Range> ranges, Predicate<String> ids, Consumer<Origin> action) {
        Halves halves = new Halves(config);
        new PostedLog(scan, cluster, config, feed).read(ranges, record -> {
            String id = record.body().id();
            Sentence sentence = id != null && ids.test(id) ? record.sentence() : null;
            if (sentence != null && !halves.isComplete(sentence)) {
                action.accept(record.origin());
            }
        });
    }
}
