package batchfeed.trim;

import batchfeed.admin.FeedGroups;
import batchfeed.config.Topics;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.FeedDescription;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** How far each feed on the cluster has read a feed's sentences. One that has committed nothing stands at 0. */
final class Readers {
    private final String own;
    private final Map<String, Map<TopicPartition, Long>> positions = new TreeMap<>();

    Readers(Cluster cluster, TopicScan scan, Topics topics) {
        own = topics.feed();
        List<TopicPartition> logs = scan.partitions(topics.sentences());
        try (Admin admin = cluster.admin()) {
            Set<String> names = cluster.await(admin.listTopics().names(), "list the topics");
            for (String topic : names) {
                Topics other = Topics.ofMeta(topic).orElse(null);
                if (other != null
                        && names.contains(other.posts())
                        && FeedDescription.reads(cluster, other, topics.sentences())) {
                    Map<TopicPartition, OffsetAndMetadata> committed =
                            new FeedGroups(cluster, admin, other).committed(other.applicationId());
                    Map<TopicPartition, Long> offsets = new HashMap<>();
                    logs.forEach(log -> offsets.put(
                            log,
                            committed
                                    .getOrDefault(log, new OffsetAndMetadata(0))
                                    .offset()));
                    positions.put(other.feed(), offsets);
                }
            }
        }
    }

    long slowest(TopicPartition log) {
        return positions.values().stream()
                .mapToLong(offsets -> offsets.getOrDefault(log, 0L))
                .min()
                .orElse(0);
    }

    /** The quoted names of the other feeds that have such a position. */
    List<String> others(BiPredicate<TopicPartition, Long> test) {
        return positions.entrySet().stream()
                .filter(feed -> !feed.getKey().equals(own)
                        && feed.getValue().entrySet().stream().anyMatch(at -> test.test(at.getKey(), at.getValue())))
                .map(feed -> Wording.quote(feed.getKey()))
                .toList();
    }
}
