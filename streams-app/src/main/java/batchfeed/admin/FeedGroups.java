package batchfeed.admin;

import static java.util.Objects.requireNonNull;

import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/** The consumer groups that belong to a feed: its copies', and one for each trainer that reports its position. */
public record FeedGroups(Cluster cluster, Admin admin, Topics topics) {
    /** The feed's members; one that was killed stays until its session times out. */
    public List<MemberDescription> copies() {
        String group = topics.applicationId();
        try {
            return List.copyOf(requireNonNull(cluster.await(
                                    admin.describeConsumerGroups(List.of(group)).all(), "describe the group " + group)
                            .get(group))
                    .members());
        } catch (Failure e) {
            if (e.getCause() instanceof GroupIdNotFoundException) {
                return List.of();
            }
            throw e;
        }
    }

    public List<String> trainers() {
        return cluster.await(admin.listGroups().all(), "list the groups").stream()
                .map(GroupListing::groupId)
                .filter(group -> group.startsWith(topics.trainerGroupPrefix()))
                // The prefix alone would also match the groups of a feed that is named NAME.trainer.X.
                .filter(group -> committed(group).keySet().stream()
                        .anyMatch(partition -> partition.topic().equals(topics.batches())))
                .sorted()
                .toList();
    }

    public Map<TopicPartition, OffsetAndMetadata> committed(String group) {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>(cluster.await(
                admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata(), "read the offsets of " + group));
        offsets.values().removeIf(Objects::isNull);
        return offsets;
    }

    void delete(String group) {
        try {
            cluster.await(admin.deleteConsumerGroups(List.of(group)).all(), "delete the group " + group);
        } catch (Failure e) {
            if (!(e.getCause() instanceof GroupIdNotFoundException)) {
                throw e;
            }
        }
    }
}
