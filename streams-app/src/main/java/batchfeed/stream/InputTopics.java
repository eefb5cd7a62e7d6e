package batchfeed.stream;

import batchfeed.admin.FeedGroups;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.InputIds;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells an input from an earlier topic of its name, whose offsets say nothing about what has been read of this one. */
final class InputTopics implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(InputTopics.class);

    private final Map<String, String> ids;
    private final @Nullable Admin admin;

    private InputTopics(Map<String, String> ids, @Nullable Admin admin) {
        this.ids = ids;
        this.admin = admin;
    }

    /** Records each input's id, and takes the feed's group to the beginning of any that has been made anew. */
    static InputTopics adopt(Cluster cluster, Topics topics) {
        if (topics.inputs().isEmpty()) {
            return new InputTopics(Map.of(), null);
        }
        Admin admin = cluster.admin();
        try {
            Map<String, String> ids = new HashMap<>();
            cluster.await(admin.describeTopics(topics.inputs()).allTopicNames(), "describe " + topics.inputs())
                    .forEach((input, topic) -> ids.put(input, topic.topicId().toString()));
            InputIds recorded = new InputIds(cluster, topics);
            ids.forEach((input, id) -> {
                Optional<String> earlier = recorded.read(input);
                if (!earlier.equals(Optional.of(id))) {
                    if (earlier.isPresent()) {
                        rewind(cluster, admin, topics, input);
                        LOG.warn("the input {} was deleted and recreated; it is read from its beginning", input);
                    }
                    recorded.write(input, id);
                }
            });
            return new InputTopics(Map.copyOf(ids), admin);
        } catch (RuntimeException e) {
            admin.close(Duration.ZERO);
            throw e;
        }
    }

    /** By name. */
    Map<String, String> ids() {
        return ids;
    }

    /** A running consumer would go on at its old offset. This does not wait for Kafka's answer. */
    @SuppressWarnings("FutureReturnValueIgnored") // Without an answer, the next look will tell.
    void watch(Consumer<Failure> stop) {
        if (admin != null) {
            admin.describeTopics(ids.keySet())
                    .topicNameValues()
                    .forEach((input, answer) -> answer.whenComplete((topic, error) -> {
                        if (error == null && !topic.topicId().toString().equals(ids.get(input))) {
                            stop.accept(
                                    new Failure(
                                            "the input " + input
                                                    + " was deleted and recreated; start the feed again, and it reads the new topic from its beginning"));
                        }
                    }));
        }
    }

    @Override
    public void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
    }

    /** Kafka drops a deleted topic's offsets, but an instance that was still running may have committed them again. */
    private static void rewind(Cluster cluster, Admin admin, Topics topics, String input) {
        String group = topics.applicationId();
        Map<TopicPartition, OffsetAndMetadata> beginnings = new HashMap<>();
        try (TopicScan scan = new TopicScan(cluster)) {
            Map<TopicPartition, OffsetAndMetadata> committed = new FeedGroups(cluster, admin, topics).committed(group);
            List<TopicPartition> stale = scan.partitions(input).stream()
                    .filter(committed::containsKey)
                    .toList();
            if (stale.isEmpty()) {
                return;
            }
            scan.ranges(stale)
                    .forEach((partition, range) -> beginnings.put(partition, new OffsetAndMetadata(range.start())));
            cluster.await(admin.alterConsumerGroupOffsets(group, beginnings).all(), "go to the beginning of " + input);
        } catch (Failure e) {
            if (e.getCause() instanceof UnknownMemberIdException) {
                throw new Failure(
                        "the input " + input + " was deleted and recreated, and another instance of the feed is running"
                                + " or was killed seconds ago; stop them all, and start again",
                        e);
            }
            throw e;
        }
    }
}
