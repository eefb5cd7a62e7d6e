package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import batchfeed.admin.FeedGroups;
import batchfeed.admin.FeedTopics;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.HangingTransactions;
import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Progress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks that the logs which a feed writes still hold all that it committed. A log loses its tail to a power cut on a
 * broker that does not sync, or to an unclean election. A feed that went on would repeat sentences or numbers, or skip them.
 */
public final class FeedLogs {
    private static final Logger LOG = LoggerFactory.getLogger(FeedLogs.class);
    /** Compaction removes a log's last record only if it is a tombstone, and by default after a day. */
    private static final Duration TOO_NEW_FOR_COMPACTION = Duration.ofHours(1);

    private final Cluster cluster;
    private final Topics topics;

    public FeedLogs(Cluster cluster, Topics topics) {
        this.cluster = cluster;
        this.topics = topics;
    }

    /** What was lost and what to do about it, if the feed cannot go on. */
    public Optional<String> damage() {
        return damage(committedEnds());
    }

    /** Gives the ends that it found in place, or throws a {@link Failure}. */
    Map<TopicPartition, LogEnds.End> checkWhenKafkaAnswers() {
        while (true) {
            try {
                Map<TopicPartition, LogEnds.End> ends = committedEnds();
                damage(ends).ifPresent(damage -> {
                    throw new Failure(damage);
                });
                return ends;
            } catch (Failure e) {
                if (!(e.getCause() instanceof RetriableException)) {
                    throw e;
                }
                LOG.debug("the logs are checked again", e);
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }

    static String lostTail(TopicPartition log) {
        return refusal(name(log) + " has lost records that the feed had committed");
    }

    static String name(TopicPartition log) {
        return "partition " + log.partition() + " of " + log.topic();
    }

    private static String refusal(String loss) {
        return loss + ", as after a power cut or an unclean election, so the feed would repeat or skip data; run"
                + " 'batchfeed reset --keep-sentences' to batch the sentences again (with the local stack, while 'batchfeed up' runs without --config)";
    }

    private Map<TopicPartition, LogEnds.End> committedEnds() {
        Admin admin = cluster.admin();
        try {
            Map<TopicPartition, LogEnds.End> ends = LogEnds.from(
                    topics,
                    new FeedGroups(cluster, admin, topics)
                            .committed(topics.applicationId())
                            .values());
            Set<String> existing = cluster.await(admin.listTopics().names(), "list the topics");
            ends.keySet().removeIf(log -> !existing.contains(log.topic()));
            return ends;
        } finally {
            admin.close(Duration.ZERO);
        }
    }

    private Optional<String> damage(Map<TopicPartition, LogEnds.End> ends) {
        try (TopicScan all = new TopicScan(cluster, IsolationLevel.READ_UNCOMMITTED);
                TopicScan committed = new TopicScan(cluster);
                HangingTransactions transactions = new HangingTransactions(cluster)) {
            return Stream.concat(missing(all, ends, true).stream(), missing(committed, ends, false).stream())
                    .findFirst()
                    .or(() -> transactions.in(topic -> FeedTopics.isWritten(topics, topic)).stream()
                            .map(HangingTransactions.Hanging::partition)
                            .findFirst())
                    .map(FeedLogs::lostTail)
                    .or(() -> counterMismatch(all, committed));
        }
    }

    /**
     * The logs in which the noted record is gone, or has been replaced or aborted.
     *
     * @param seesAll false for a scan that ends at an open transaction
     */
    private static List<TopicPartition> missing(
            TopicScan scan, Map<TopicPartition, LogEnds.End> ends, boolean seesAll) {
        Set<TopicPartition> missing = new HashSet<>();
        Map<TopicPartition, TopicScan.Range> wanted = new HashMap<>();
        long compactedBefore = Instant.now().minus(TOO_NEW_FOR_COMPACTION).toEpochMilli();
        scan.ranges(ends.keySet()).forEach((log, range) -> {
            LogEnds.End end = requireNonNull(ends.get(log));
            if (end.offset() >= range.end()) {
                if (seesAll) {
                    missing.add(log);
                }
            } else if (end.offset() >= range.start()) {
                wanted.put(log, new TopicScan.Range(end.offset(), end.offset() + 1));
                if (!LogEnds.isChangelog(log) || end.timestamp() > compactedBefore) {
                    missing.add(log);
                }
            }
        });
        scan.read(wanted, record -> {
            TopicPartition log = new TopicPartition(record.topic(), record.partition());
            if (record.timestamp() <= requireNonNull(ends.get(log)).timestamp()) {
                missing.remove(log);
            } else {
                missing.add(log);
            }
        });
        // Retention, and Kafka Streams' purges, may have come in between.
        scan.ranges(Set.copyOf(missing)).forEach((log, range) -> {
            if (range.start() > requireNonNull(ends.get(log)).offset()) {
                missing.remove(log);
            }
        });
        return missing.stream()
                .sorted(Comparator.comparing(TopicPartition::toString))
                .toList();
    }

    /** Needs no notes, which the same power cut may have taken. It can tell only while nothing is being written. */
    private Optional<String> counterMismatch(TopicScan all, TopicScan committed) {
        List<TopicPartition> logs = new ArrayList<>(all.partitions(topics.batches()));
        logs.addAll(all.partitions(BatchCounter.changelog(topics)));
        Map<TopicPartition, TopicScan.Range> before = committed.ranges(logs);
        long counted = BatchCounter.read(committed, topics).number();
        Map<Integer, Long> nextByPartition = new HashMap<>();
        committed.tails(
                topics.batches(),
                4,
                record -> nextByPartition.put(
                        record.partition(), Progress.of(record.headers()).number() + (record.value() == null ? 0 : 1)),
                nextByPartition::containsKey);
        long published = nextByPartition.values().stream().reduce(0L, Math::max);
        boolean expired = before.entrySet().stream()
                .anyMatch(log -> log.getKey().topic().equals(topics.batches())
                        && log.getValue().start() > 0
                        && !nextByPartition.containsKey(log.getKey().partition()));
        if (published == counted || (published < counted && expired) || !before.equals(all.ranges(logs))) {
            return Optional.empty();
        }
        return Optional.of(refusal((published < counted ? topics.batches() : BatchCounter.changelog(topics))
                + " has lost records: the feed has counted " + Wording.count(counted, "batch") + " and published "
                + Wording.number(published)));
    }
}
