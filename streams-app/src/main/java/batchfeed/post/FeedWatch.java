package batchfeed.post;

import static java.util.Objects.requireNonNull;

import batchfeed.admin.FeedGroups;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.post.Allowance.Sight;
import batchfeed.post.Allowance.Trainer;
import batchfeed.read.BatchSequence;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Sees from outside how far a feed and its trainers have come. */
final class FeedWatch implements AutoCloseable {
    private static final Duration LOOK = Duration.ofMillis(200);
    private static final Duration STALL = Duration.ofSeconds(30);
    private static final long MOST_PER_PARCEL = 256;

    private record Stretch(TopicPartition partition, long from, long end) {}

    private record Sighting(long nextBatch, double at) {}

    private final Cluster cluster;
    private final Topics topics;
    private final int sentencePartitions;
    private final LogReader log;
    private final TopicScan scan;
    private final FeedGroups groups;
    private final Map<TopicPartition, Stretch> lastUnread = new HashMap<>();
    private final Map<TopicPartition, Boolean> holdsRecords = new HashMap<>();
    private final Map<String, Sighting> lastMoves = new HashMap<>();

    FeedWatch(Cluster cluster, Topics topics, int sentencePartitions) {
        this.cluster = cluster;
        this.topics = topics;
        this.sentencePartitions = sentencePartitions;
        log = new LogReader(cluster);
        scan = new TopicScan(cluster);
        groups = new FeedGroups(cluster, log.admin(), topics);
    }

    static double now() {
        return System.currentTimeMillis() / 1e3;
    }

    static void pause() {
        try {
            Thread.sleep(LOOK.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Failure("interrupted while waiting for the feed", e);
        }
    }

    Sight look() {
        Map<TopicPartition, OffsetAndMetadata> committed = groups.committed(topics.applicationId());
        long taken = 0;
        long unread = 0;
        long relayed = 0;
        long unnumbered = 0;
        for (String topic : way()) {
            List<Stretch> stretches = stretches(ends(topic), committed);
            long passed = stretches.stream().mapToLong(Stretch::from).sum();
            long left = stretches.stream().mapToLong(this::unread).sum();
            if (topic.equals(topics.sentences())) {
                taken = passed;
                unread = left;
            } else if (topic.equals(relay("unnumbered"))) {
                unnumbered = left;
            } else {
                // These records are parcels of sentences.
                relayed += left * Math.min(Math.max(1, taken / Math.max(1, passed)), MOST_PER_PARCEL);
            }
        }
        long made = BatchSequence.latestProgress(scan, topics).number() + unnumbered;
        return new Sight(Math.max(0, taken - relayed), unread + relayed, made, trainers());
    }

    boolean isRunning() {
        return !groups.copies().isEmpty();
    }

    /** Returns true once all that has been posted has reached its window, and false if the feed stands still. */
    boolean awaitBacklog() {
        for (String topic : way()) {
            Map<TopicPartition, Long> ends = ends(topic);
            long left = Long.MAX_VALUE;
            long deadline = 0;
            while (left > 0) {
                long leftNow = stretches(ends, groups.committed(topics.applicationId())).stream()
                        .mapToLong(this::unread)
                        .sum();
                if (leftNow < left) {
                    deadline = System.nanoTime() + STALL.toNanos();
                } else if (System.nanoTime() - deadline > 0) {
                    return false;
                } else {
                    pause();
                }
                left = leftNow;
            }
        }
        return true;
    }

    @Override
    public void close() {
        scan.close();
        log.close();
    }

    /** The topics that a sentence passes, in order. */
    private List<String> way() {
        Set<String> existing = cluster.await(log.admin().listTopics().names(), "list the topics");
        return Stream.concat(
                        Stream.of(topics.sentences()),
                        Stream.of("intake", "admitted", "unnumbered")
                                .map(this::relay)
                                .filter(existing::contains))
                .toList();
    }

    private String relay(String name) {
        return topics.applicationId() + "-" + name + "-repartition";
    }

    private Map<TopicPartition, Long> ends(String topic) {
        return log.ends(
                topic,
                topic.equals(topics.sentences())
                        ? sentencePartitions
                        : scan.partitions(topic).size());
    }

    private List<Stretch> stretches(Map<TopicPartition, Long> ends, Map<TopicPartition, OffsetAndMetadata> committed) {
        List<Stretch> stretches = new ArrayList<>();
        ends.forEach((partition, end) -> {
            OffsetAndMetadata commit = committed.get(partition);
            stretches.add(new Stretch(partition, commit == null ? log.oldest(partition) : commit.offset(), end));
        });
        return stretches;
    }

    /** Commits and aborted records take offsets too, which the feed need never pass; so what stands still is read. */
    private long unread(Stretch stretch) {
        TopicPartition partition = stretch.partition();
        if (stretch.from() >= stretch.end()) {
            return 0;
        }
        if (!stretch.equals(lastUnread.put(partition, stretch))) {
            holdsRecords.remove(partition);
        } else if (!holdsRecords.computeIfAbsent(
                partition, unused -> !log.read(partition, stretch.from(), stretch.end(), record -> false))) {
            return 0;
        }
        return stretch.end() - stretch.from();
    }

    private List<Trainer> trainers() {
        List<Trainer> trainers = new ArrayList<>();
        for (String group : groups.trainers()) {
            Map<TopicPartition, OffsetAndMetadata> commits = groups.committed(group);
            OffsetAndMetadata report = commits.get(new TopicPartition(topics.batches(), 0));
            OffsetAndMetadata ranks = commits.get(new TopicPartition(topics.meta(), 0));
            // librdkafka ends the metadata with a NUL, which trim drops.
            long next =
                    report == null ? -1 : NumberUtils.toLong(report.metadata().trim(), -1);
            if (report != null && next >= 0) {
                // Release 0.1.0 reports no time, so its sign of life is that it moves.
                Sighting moved = requireNonNull(lastMoves.merge(
                        group, new Sighting(next, now()), (last, latest) -> last.nextBatch() == next ? last : latest));
                trainers.add(new Trainer(
                        group.substring(topics.trainerGroupPrefix().length()),
                        next,
                        ranks == null ? 1 : Math.max(1, ranks.offset()),
                        report.offset() > 0 ? (double) report.offset() : moved.at()));
            }
        }
        return trainers;
    }
}
