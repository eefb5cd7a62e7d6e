package batchfeed.status;

import batchfeed.admin.FeedGroups;
import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.BackendNote;
import batchfeed.protocol.Progress;
import batchfeed.protocol.Written;
import batchfeed.read.BatchSequence;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * How a feed is doing, read from its topics and groups; so it can be told whether or not the feed runs.
 *
 * @param lag for each sentence partition, the records that the feed has yet to take
 * @param sequence the batches and ends so far
 * @param rejected counts by code; of the newest only, unless {@code allRejectedCounted}
 * @param trainers each trainer's next batch
 */
public record FeedStatus(
        int copies,
        @Nullable String backend,
        List<Long> lag,
        Progress sequence,
        long batchesInLastMinute,
        RecentBatches recent,
        Map<String, Long> rejected,
        boolean allRejectedCounted,
        Map<String, Long> trainers) {

    private static final int REJECTED_OFFSETS = 200_000;
    private static final int EXACT_LAG_OFFSETS = 100;

    public static FeedStatus read(Cluster cluster, FeedConfig config) {
        Topics topics = config.topics();
        try (Admin admin = cluster.admin();
                TopicScan scan = new TopicScan(cluster)) {
            FeedGroups groups = new FeedGroups(cluster, admin, topics);
            Map<TopicPartition, OffsetAndMetadata> taken = groups.committed(topics.applicationId());
            List<Long> lag = scan.partitions(topics.sentences()).stream()
                    .map(partition -> lag(scan, partition, taken.get(partition)))
                    .toList();
            Progress sequence = BatchSequence.latestProgress(scan, topics);
            long minuteAgo = scan.firstSince(
                            new TopicPartition(topics.batches(), 0),
                            Instant.now().minusSeconds(60))
                    .map(record -> Progress.of(record.headers()).number())
                    .orElse(sequence.number());
            Map<String, Long> rejected = new TreeMap<>();
            boolean all = scan.last(
                    new TopicPartition(topics.rejected(), 0),
                    REJECTED_OFFSETS,
                    record -> rejected.merge(Written.rejected(record).code(), 1L, Long::sum));
            return new FeedStatus(
                    groups.copies().size(),
                    BackendNote.read(cluster, topics).orElse(null),
                    lag,
                    sequence,
                    Math.max(0, sequence.number() - minuteAgo),
                    RecentBatches.read(scan, topics),
                    rejected,
                    all,
                    trainers(groups));
        }
    }

    /** Estimated from the size of the recent batches. */
    public long sentencesInLastMinute() {
        return recent.batches() == 0
                ? 0
                : Math.round((double) batchesInLastMinute * recent.sentences() / recent.batches());
    }

    private static long lag(TopicScan scan, TopicPartition partition, @Nullable OffsetAndMetadata committed) {
        long from = committed == null ? 0 : committed.offset();
        long offsets = scan.offsetsFrom(partition, from);
        if (offsets == 0 || offsets > EXACT_LAG_OFFSETS) {
            return offsets;
        }
        // Transactions' own marks take offsets too, and would make a feed that has caught up look behind.
        AtomicLong records = new AtomicLong();
        scan.last(partition, offsets, record -> records.addAndGet(record.offset() >= from ? 1 : 0));
        return records.get();
    }

    private static Map<String, Long> trainers(FeedGroups groups) {
        Map<String, Long> positions = new TreeMap<>();
        for (String group : groups.trainers()) {
            groups.committed(group).values().stream()
                    // librdkafka ends the metadata with a NUL, which trim drops.
                    .mapToLong(commit -> NumberUtils.toLong(commit.metadata().trim(), -1))
                    .filter(next -> next >= 0)
                    .max()
                    .ifPresent(next -> positions.put(
                            group.substring(groups.topics().trainerGroupPrefix().length()), next));
        }
        return positions;
    }
}
