package batchfeed.admin;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeConsumerGroupsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.jspecify.annotations.Nullable;

/** Deletes what a stopped feed keeps in Kafka, so that its next start is a first start. */
public final class FeedReset {
    private final Cluster cluster;
    private final Topics topics;
    private final List<String> doomed;

    private FeedReset(Cluster cluster, Topics topics, List<String> doomed) {
        this.cluster = cluster;
        this.topics = topics;
        this.doomed = doomed;
    }

    /**
     * Finds what would be deleted, and changes nothing.
     *
     * @throws Failure if the feed is running
     */
    public static FeedReset plan(Cluster cluster, FeedConfig config, boolean keepSentences) {
        Topics topics = config.topics();
        try (Admin admin = cluster.admin()) {
            refuseIfRunning(new FeedGroups(cluster, admin, topics));
            Set<String> existing =
                    new TreeSet<>(cluster.await(admin.listTopics().names(), "list the topics"));
            // Without a meta topic no feed of this name has run here, so topics with fitting names are someone else's.
            if (!existing.contains(topics.meta())) {
                return new FeedReset(cluster, topics, List.of());
            }
            // With the sentences the meta topic stays, to show a later reset whose they are.
            Set<String> own = new HashSet<>(keepSentences ? List.of() : List.of(topics.meta()));
            own.add(topics.reports()); // They go by batch numbers.
            own.add(topics.tokenizer());
            // The posts' positions last as long as the sentences, or 'post --resume' would post them all again.
            if (!keepSentences && topics.ownsSentences()) {
                own.addAll(List.of(topics.sentences(), topics.posts()));
            }
            return new FeedReset(
                    cluster,
                    topics,
                    existing.stream()
                            .filter(topic -> own.contains(topic) || FeedTopics.isWritten(topics, topic))
                            .toList());
        }
    }

    /** Empty if the feed has never run. */
    public List<String> topics() {
        return doomed;
    }

    public void carryOut() {
        try (Admin admin = cluster.admin()) {
            FeedGroups groups = new FeedGroups(cluster, admin, topics);
            refuseIfRunning(groups);
            List<String> trainers = groups.trainers();
            checkRights(
                    admin,
                    Stream.concat(trainers.stream(), Stream.of(topics.applicationId()))
                            .toList());
            trainers.forEach(groups::delete);
            // The description goes last: while it is there, a feed that is half deleted refuses to start.
            delete(admin, doomed.stream().filter(topics.batches()::equals).toList());
            delete(
                    admin,
                    doomed.stream()
                            .filter(topic -> !topic.equals(topics.batches()) && !topic.equals(topics.meta()))
                            .toList());
            groups.delete(topics.applicationId());
            if (doomed.contains(topics.meta())) {
                delete(admin, List.of(topics.meta()));
            } else if (!doomed.isEmpty()
                    && allows(describe(admin, topics.meta()).authorizedOperations(), AclOperation.WRITE)) {
                FeedDescription.withdraw(cluster, topics);
            }
        }
    }

    /** A reset that stopped half way would leave a feed that can neither run nor be read. */
    private void checkRights(Admin admin, List<String> groups) {
        List<String> denied = new ArrayList<>();
        doomed.stream()
                .filter(topic -> !allows(describe(admin, topic).authorizedOperations(), AclOperation.DELETE))
                .forEach(topic -> denied.add("the topic " + topic));
        admin.describeConsumerGroups(groups, new DescribeConsumerGroupsOptions().includeAuthorizedOperations(true))
                .describedGroups()
                .forEach((group, described) -> {
                    try {
                        if (!allows(
                                cluster.await(described, "describe the group " + group)
                                        .authorizedOperations(),
                                AclOperation.DELETE)) {
                            denied.add("the group " + group);
                        }
                    } catch (Failure e) {
                        if (!(e.getCause() instanceof GroupIdNotFoundException)) {
                            throw e;
                        }
                    }
                });
        if (!denied.isEmpty()) {
            throw new Failure("nothing was deleted: this login lacks the Delete permission on "
                    + String.join(", ", denied) + "; docs/deployment.md lists the permissions");
        }
    }

    private TopicDescription describe(Admin admin, String topic) {
        DescribeTopicsOptions withRights = new DescribeTopicsOptions().includeAuthorizedOperations(true);
        return requireNonNull(
                cluster.await(admin.describeTopics(List.of(topic), withRights).allTopicNames(), "describe " + topic)
                        .get(topic));
    }

    /** Some brokers do not tell, though whoever can see a thing has at least the right to describe it. */
    private static boolean allows(@Nullable Set<AclOperation> rights, AclOperation needed) {
        return rights == null || rights.isEmpty() || rights.contains(needed);
    }

    private void delete(Admin admin, List<String> names) {
        cluster.await(admin.deleteTopics(names).all(), "delete " + String.join(", ", names));
    }

    private static void refuseIfRunning(FeedGroups groups) {
        if (!groups.copies().isEmpty()) {
            throw new Failure("the feed " + Wording.quote(groups.topics().feed())
                    + " is running, or was killed seconds ago; stop every instance"
                    + " first ('batchfeed up' without --config keeps the broker and runs no feed)");
        }
    }
}
