package batchfeed.status;

import batchfeed.admin.FeedTopics;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeLogDirsOptions;
import org.apache.kafka.common.Node;

/** What the feed's own topics take on the brokers, with all their replicas. */
public record Disk(long bytes, Map<String, Long> byTopic) {
    private static final int PATIENCE_MILLIS = 5000;

    /** Empty where the brokers do not tell: that takes the right Describe on the cluster, and managed ones may never. */
    static Optional<Disk> read(Cluster cluster, Admin admin, Topics topics) {
        Map<String, Long> byTopic = new TreeMap<>();
        try {
            List<Integer> brokers = cluster.await(admin.describeCluster().nodes(), "list the brokers").stream()
                    .map(Node::id)
                    .toList();
            cluster
                    .await(
                            admin.describeLogDirs(brokers, new DescribeLogDirsOptions().timeoutMs(PATIENCE_MILLIS))
                                    .allDescriptions(),
                            "measure the disk")
                    .values()
                    .stream()
                    .flatMap(folders -> folders.values().stream())
                    .flatMap(folder -> folder.replicaInfos().entrySet().stream())
                    .filter(replica -> isOwn(topics, replica.getKey().topic()))
                    .forEach(replica -> byTopic.merge(
                            replica.getKey().topic(), replica.getValue().size(), Long::sum));
        } catch (Failure untold) {
            return Optional.empty();
        }
        return byTopic.isEmpty()
                ? Optional.empty()
                : Optional.of(new Disk(
                        byTopic.values().stream().mapToLong(Long::longValue).sum(), byTopic));
    }

    private static boolean isOwn(Topics topics, String topic) {
        return FeedTopics.isWritten(topics, topic)
                || List.of(topics.meta(), topics.posts(), topics.reports()).contains(topic)
                || (topics.ownsSentences() && topic.equals(topics.sentences()));
    }
}
