package batchfeed.status;

import batchfeed.admin.Backlog;
import batchfeed.admin.FeedGroups;
import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.history.Alarm;
import batchfeed.history.Counts;
import batchfeed.history.History;
import batchfeed.history.Reports;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.BackendNote;
import batchfeed.meta.FeedDescription;
import batchfeed.meta.LiveShares;
import batchfeed.protocol.Progress;
import batchfeed.protocol.Written;
import batchfeed.read.AchievedShares;
import batchfeed.stream.BatchCounter;
import batchfeed.stream.FeedLogs;
import batchfeed.stream.OpenWindows;
import batchfeed.stream.StageStatus;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * How a feed is doing, read from its topics and groups; so it can be told whether or not the feed runs. Its components,
 * in snake case, are the keys of {@code status --json}.
 *
 * @param copies the running instances
 * @param batches all that were ever made, whatever retention has deleted since
 * @param oldestBatch the first from which none has been deleted
 * @param waiting the halves that wait in the join
 * @param sources fresh sentences, the most first
 * @param labels how often each occurs in fresh sentences, the most first
 * @param disk null where the brokers do not tell
 * @param problems what has been lost, or keeps the feed from going on
 */
public record FeedStatus(
        String feed,
        String task,
        String fingerprint,
        int copies,
        @Nullable String backend,
        long lag,
        List<Long> lagByPartition,
        List<Window> openWindows,
        long batches,
        long oldestBatch,
        long ends,
        LastMinute lastMinute,
        RecentBatches recent,
        Rejects rejected,
        List<Trainer> trainers,
        long waiting,
        Map<String, Share> mix,
        Map<String, Long> sources,
        Map<String, Long> labels,
        @Nullable Disk disk,
        Drift drift,
        List<String> problems) {
    private static final int REJECTED_OFFSETS = 200_000;
    private static final ObjectMapper JSON = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .build();

    public record Window(int partition, int sentences, boolean carrying, double ageSeconds) {}

    /** @param sentences estimated from the size of the recent batches */
    public record LastMinute(long batches, long sentences) {}

    /** @param complete false if only the newest were counted */
    public record Rejects(long count, boolean complete, Map<String, Long> byCode) {}

    /**
     * @param lost the batches that retention deleted before the trainer read them
     * @param reportedSecondsAgo null for a client that does not tell
     */
    public record Trainer(
            String name,
            long nextBatch,
            long behind,
            long lost,
            @Nullable Long reportedSecondsAgo,
            Map<String, Reported> reports) {}

    /** @param alarms the newest of {@code alarmCount}, oldest first */
    public record Drift(double score, List<Alarm> alarms, long alarmCount) {}

    /**
     * @param achieved of the real tokens in the newest batches; null if there are none
     * @param fallsShort whether some window's last close drew less than the share
     * @param lacksRoom whether that was for want of {@code window.max-bytes}, and not of sentences
     */
    public record Share(double asked, @Nullable Double achieved, long size, boolean fallsShort, boolean lacksRoom) {}

    public static FeedStatus read(Cluster cluster, FeedConfig config) {
        try (HistoryReader stored = new HistoryReader(cluster, config.topics())) {
            return read(cluster, config, stored, true);
        }
    }

    /**
     * For whoever asks often, and so keeps a reader open. It leaves {@code backend}, {@code lastMinute} and {@code recent}
     * empty, and looks for damaged logs only if the feed is stopped, since a running one would have stopped at them.
     */
    public static FeedStatus readBriefly(Cluster cluster, FeedConfig config, HistoryReader stored) {
        return read(cluster, config, stored, false);
    }

    private static FeedStatus read(Cluster cluster, FeedConfig config, HistoryReader stored, boolean inFull) {
        Topics topics = config.topics();
        FeedDescription feed = FeedDescription.read(cluster, config);
        Instant now = Instant.now();
        try (Admin admin = cluster.admin();
                TopicScan scan = new TopicScan(cluster)) {
            FeedGroups groups = new FeedGroups(cluster, admin, topics);
            Backlog backlog = Backlog.read(cluster, topics);
            Progress sequence = BatchCounter.read(scan, topics);
            long oldest = oldestBatch(scan, topics, sequence.number());
            RecentBatches recent = inFull ? RecentBatches.read(scan, topics) : RecentBatches.NONE;
            List<Trainer> trainers = trainers(groups, sequence.number(), oldest, now, stored.reports());
            History history = stored.history();
            StageStatus stages = StageStatus.read(cluster, config);
            List<String> problems = new ArrayList<>(backlog.losses());
            int copies = groups.copies().size();
            if (inFull || copies == 0) {
                new FeedLogs(cluster, topics).damage().ifPresent(problems::add);
            }
            return new FeedStatus(
                    feed.name(),
                    feed.task(),
                    feed.fingerprint(),
                    copies,
                    inFull ? BackendNote.read(cluster, topics).orElse(null) : null,
                    backlog.total(),
                    backlog.lag(),
                    OpenWindows.read(cluster, config).stream()
                            .map(open -> new Window(
                                    open.partition(),
                                    open.sentences(),
                                    open.carrying(),
                                    Math.max(
                                                    0,
                                                    Duration.between(open.since(), Instant.now())
                                                            .toMillis())
                                            / 1000.0))
                            .toList(),
                    sequence.number(),
                    oldest,
                    sequence.ends(),
                    inFull ? lastMinute(scan, topics, sequence.number(), recent, now) : new LastMinute(0, 0),
                    recent,
                    rejects(scan, topics),
                    trainers,
                    stages.waiting(),
                    feed.mix().isEmpty() ? Map.of() : mix(cluster, config, feed, stages),
                    Counts.ranked(history.total().sources(), Integer.MAX_VALUE),
                    Counts.ranked(history.total().labels(), Integer.MAX_VALUE),
                    Disk.read(cluster, admin, topics).orElse(null),
                    new Drift(history.driftScore(), history.alarms(), history.alarmCount()),
                    problems);
        }
    }

    public JsonNode toJson() {
        return JSON.valueToTree(this);
    }

    private static Map<String, Share> mix(
            Cluster cluster, FeedConfig config, FeedDescription feed, StageStatus stages) {
        Map<String, Double> asked = new LiveShares(cluster, config.topics()).asked(feed.mix());
        AchievedShares achieved = AchievedShares.read(cluster, config.topics(), asked.keySet());
        Map<String, Share> mix = new LinkedHashMap<>();
        asked.forEach((name, share) -> {
            Optional<StageStatus.PoolStatus> pool = stages.pools().stream()
                    .filter(each -> each.name().equals(name))
                    .findFirst();
            boolean fallsShort = pool.filter(StageStatus.PoolStatus::fallsShort).isPresent();
            mix.put(
                    name,
                    new Share(
                            share,
                            achieved.batches() == 0 ? null : achieved.of(name),
                            pool.map(StageStatus.PoolStatus::size).orElse(0L),
                            fallsShort,
                            pool.filter(StageStatus.PoolStatus::lacksRoom).isPresent()));
        });
        return mix;
    }

    static long oldestBatch(TopicScan scan, Topics topics, long batches) {
        Map<TopicPartition, TopicScan.Range> shortened = scan.ranges(scan.partitions(topics.batches()));
        int partitions = shortened.size();
        shortened.values().removeIf(range -> range.start() == 0);
        Map<Integer, Long> firstNumbers = new HashMap<>();
        scan.readUntil(
                shortened,
                record -> firstNumbers.putIfAbsent(
                        record.partition(), Progress.of(record.headers()).number()),
                partition -> firstNumbers.containsKey(partition.partition()));
        long oldest = 0;
        for (TopicPartition partition : shortened.keySet()) {
            // The partition has lost its batches below this number, and batches are dealt out in turn.
            long first = firstNumbers.getOrDefault(partition.partition(), batches);
            oldest = Math.max(oldest, first - Math.floorMod(first - 1 - partition.partition(), partitions));
        }
        return Math.min(oldest, batches);
    }

    private static LastMinute lastMinute(TopicScan scan, Topics topics, long all, RecentBatches recent, Instant now) {
        long batches = scan.firstSince(new TopicPartition(topics.batches(), 0), now.minusSeconds(60))
                .map(record -> Math.max(0, all - Progress.of(record.headers()).number()))
                .orElse(0L);
        return new LastMinute(
                batches,
                recent.batches() == 0 ? 0 : Math.round((double) batches * recent.sentences() / recent.batches()));
    }

    private static Rejects rejects(TopicScan scan, Topics topics) {
        Map<String, Long> byCode = new TreeMap<>();
        TopicPartition log = new TopicPartition(topics.rejected(), 0);
        TopicScan.Range held = scan.range(log);
        TopicScan.Range counted = held.last(REJECTED_OFFSETS);
        scan.read(
                Map.of(log, counted),
                record -> byCode.merge(Written.rejected(record).code(), 1L, Long::sum));
        return new Rejects(byCode.values().stream().mapToLong(Long::longValue).sum(), counted.start() == 0, byCode);
    }

    static List<Trainer> trainers(
            FeedGroups groups, long batches, long oldest, Instant now, Map<String, Reports> reports) {
        List<Trainer> trainers = new ArrayList<>();
        for (String group : groups.trainers()) {
            OffsetAndMetadata report = groups.committed(group)
                    .get(new TopicPartition(groups.topics().batches(), 0));
            // librdkafka ends the metadata with a NUL, which trim drops.
            long next =
                    report == null ? -1 : NumberUtils.toLong(report.metadata().trim(), -1);
            if (report != null && next >= 0) {
                String name =
                        group.substring(groups.topics().trainerGroupPrefix().length());
                trainers.add(new Trainer(
                        name,
                        next,
                        Math.max(0, batches - next),
                        Math.max(0, oldest - next),
                        report.offset() == 0 ? null : Math.max(0, now.getEpochSecond() - report.offset()),
                        Reported.of(reports.get(name))));
            }
        }
        return trainers;
    }
}
