package batchfeed.trim;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.FeedDescription;
import batchfeed.protocol.Progress;
import batchfeed.protocol.Written;
import batchfeed.read.BatchIndex;
import batchfeed.record.Origin;
import batchfeed.status.FeedStatus;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;

/** Finds what can go with the batches before a number, and then deletes it. The feed may be running. */
public final class Trim implements AutoCloseable {
    /**
     * @param cuts the first offset that stays, of each partition
     * @param passed the trainers that have yet to read some of those batches
     */
    public record Plan(
            long before,
            long batches,
            long sentences,
            long rejects,
            List<FeedStatus.Trainer> passed,
            Map<TopicPartition, Long> cuts) {
        public void requireNoTrainerPassed() {
            if (!passed.isEmpty()) {
                throw new Failure("nothing was deleted: "
                        + passed.stream()
                                .map(trainer -> "the trainer " + Wording.quote(trainer.name()) + " continues at batch "
                                        + trainer.nextBatch())
                                .collect(Collectors.joining(", and "))
                        + "; trim less, or give --force if no run will resume before batch " + before);
            }
        }
    }

    private final Cluster cluster;
    private final FeedConfig config;
    private final Topics topics;
    private final FeedDescription feed;
    private final TopicScan scan;
    private final BatchIndex index;

    /** @throws Failure if the feed has never run */
    public Trim(Cluster cluster, FeedConfig config) {
        this.cluster = cluster;
        this.config = config;
        topics = config.topics();
        feed = FeedDescription.read(cluster, config);
        if (!feed.sentencesTopic().equals(topics.sentences())) {
            throw new UsageError("the feed reads " + Wording.quote(feed.sentencesTopic()) + ", and this config names "
                    + Wording.quote(topics.sentences()) + "; give the config that the feed runs with");
        }
        scan = new TopicScan(cluster);
        index = new BatchIndex(scan, topics, feed.batchPartitions());
    }

    /** The number of the first batch that is no older, be it made or not. */
    public long firstSince(Instant time) {
        long next = index.numbers().end();
        return index.logs().stream()
                .flatMap(log -> scan.firstSince(log, time).stream())
                .mapToLong(record -> Progress.of(record.headers()).number())
                .reduce(next, Math::min);
    }

    /** Changes nothing. */
    public Plan plan(long before, Consumer<String> notices) {
        FeedStatus status = FeedStatus.read(cluster, config);
        if (before < 0 || before > status.batches()) {
            throw new UsageError("--before takes 0 to " + status.batches() + ": the feed has made "
                    + Wording.count(status.batches(), "batch"));
        }
        PostedCuts posted = new PostedCuts(cluster, config, feed, scan, before);
        Map<TopicPartition, Long> cuts = new HashMap<>();
        index.logs().forEach(log -> cuts.put(log, index.offsetOf(log, before)));
        long rejects = cutRejects(posted, cuts);
        long sentences = topics.ownsSentences() ? posted.cutOwn(cuts, notices) : 0;
        if (!topics.ownsSentences()) {
            notices.accept(topics.sentences() + " is not the feed's own topic, and stays as it is");
        }
        List<FeedStatus.Trainer> passed = status.trainers().stream()
                .filter(trainer -> trainer.lost() == 0 && trainer.nextBatch() < before)
                .toList();
        return new Plan(before, posted.batchesBefore(), sentences, rejects, passed, cuts);
    }

    /** The batches go last. They tell what else can go, so a trim that stopped halfway can be run again. */
    public void carryOut(Plan plan) {
        try (Admin admin = cluster.admin()) {
            for (String topic : List.of(topics.rejected(), topics.sentences(), topics.batches())) {
                Map<TopicPartition, RecordsToDelete> doomed = plan.cuts().entrySet().stream()
                        .filter(cut -> cut.getKey().topic().equals(topic))
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, cut -> RecordsToDelete.beforeOffset(cut.getValue())));
                cluster.await(admin.deleteRecords(doomed).all(), "delete the beginning of " + topic);
            }
        }
    }

    private long cutRejects(PostedCuts posted, Map<TopicPartition, Long> cuts) {
        TopicPartition log = new TopicPartition(topics.rejected(), 0);
        TopicScan.Range held = scan.range(log);
        long[] count = {0};
        scan.readUntil(
                Map.of(log, held),
                record -> {
                    Origin origin = Written.rejected(record).origin();
                    TopicPartition from = new TopicPartition(topics.holding(origin), origin.partition());
                    if (!posted.isBehind(from, origin.offset())) {
                        cuts.putIfAbsent(log, record.offset());
                    }
                    count[0] += cuts.containsKey(log) ? 0 : 1;
                },
                cuts::containsKey);
        cuts.putIfAbsent(log, held.end());
        return count[0];
    }

    @Override
    public void close() {
        scan.close();
    }
}
