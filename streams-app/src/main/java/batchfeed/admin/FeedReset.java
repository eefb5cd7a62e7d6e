package batchfeed.admin;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.Admin;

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
            Set<String> own = new HashSet<>(List.of(topics.batches(), topics.rejected()));
            // With the sentences the meta topic stays, emptied, to show a later reset whose they are.
            if (!keepSentences) {
                own.addAll(List.of(topics.posts(), topics.meta()));
                if (topics.ownsSentences()) {
                    own.add(topics.sentences());
                }
            }
            return new FeedReset(
                    cluster,
                    topics,
                    existing.stream()
                            .filter(topic -> own.contains(topic)
                                    || (FeedTopics.isInternal(topics, topic) && !topic.equals(topics.sentences())))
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
            groups.trainers().forEach(groups::delete);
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
            } else if (!doomed.isEmpty()) {
                FeedDescription.withdraw(cluster, topics);
            }
        }
    }

    private void delete(Admin admin, List<String> names) {
        cluster.await(admin.deleteTopics(names).all(), "delete " + String.join(", ", names));
    }

    private static void refuseIfRunning(FeedGroups groups) {
        if (!groups.copies().isEmpty()) {
            throw new Failure("the feed " + Wording.quote(groups.topics().feed())
                    + " is running, or was killed seconds ago; stop every copy"
                    + " first ('batchfeed up' without --config keeps the broker and runs no feed)");
        }
    }
}
