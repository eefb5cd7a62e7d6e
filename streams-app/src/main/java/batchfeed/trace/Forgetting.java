package batchfeed.trace;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.FeedDescription;
import batchfeed.meta.ForgottenLog;
import batchfeed.meta.RowLayout;
import batchfeed.meta.Withdrawal;
import batchfeed.post.Poster;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Written;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import com.google.common.util.concurrent.Uninterruptibles;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/**
 * One {@code forget}. Python's _forget.py does the same for ids and sources.
 *
 * <p>A join cannot take a merged sentence apart, so the halves with a selected sentence's id go with it. That includes a half
 * which comes before the feed has heard of the forget, and so takes a forgotten one to a later position.
 */
public final class Forgetting implements AutoCloseable {
    private static final int MOST_ROUNDS_FOR_LATE_HALVES = 5;

    private final Cluster cluster;
    private final FeedConfig config;
    private final Selection selection;
    private final TopicScan scan;
    private final TopicScan undecided;
    private final ForgottenLog log;
    private final PostedLog posted;
    private final Set<String> joinedIds = new HashSet<>();
    private final Map<Forgotten.Log, LongStream.Builder> unwritten = new HashMap<>();
    private Map<TopicPartition, TopicScan.Range> seen = Map.of();
    private long others;

    /** @throws UsageError if this release has never run the feed */
    public Forgetting(Cluster cluster, FeedConfig config, Selection selection) {
        FeedDescription feed = FeedDescription.read(cluster, config);
        if (!RowLayout.isPublished(cluster, config.topics())) {
            throw new UsageError("an earlier release last ran the feed " + Wording.quote(feed.name())
                    + "; start it with this one first");
        }
        this.cluster = cluster;
        this.config = config;
        this.selection = selection;
        scan = new TopicScan(cluster);
        undecided = new TopicScan(cluster, IsolationLevel.READ_UNCOMMITTED);
        log = new ForgottenLog(cluster, config.topics());
        posted = new PostedLog(scan, cluster, config, feed);
    }

    /** Reads what has been posted since the last call, and changes nothing. Gives how many sentences would go by now. */
    public long find() {
        Forgotten already = log.caughtUp();
        boolean needsOffsets = selection.byName(List.of()).isEmpty() || batchesLackSources();
        int knownIds = joinedIds.size();
        Map<TopicPartition, TopicScan.Range> fresh = advance();
        posted.read(fresh, record -> {
            if (selection.matches(record.body()) && !record.isIn(already)) {
                String id =
                        config.stages().join() == null ? null : record.body().id();
                if (id == null || id.isEmpty()) {
                    others++;
                } else {
                    joinedIds.add(id);
                }
                if (needsOffsets) {
                    add(record.origin());
                }
            }
        });
        // Every record of a selected id is covered by its name.
        if (!(selection instanceof Selection.Ids)) {
            findHalves(joinedIds.size() > knownIds ? seen : fresh, true);
        }
        return count();
    }

    /** Whether trim or retention has deleted records, which {@link #find()} then could not count. */
    public boolean missesTrimmed() {
        return seen.values().stream().anyMatch(range -> range.start() > 0);
    }

    /** Forgets them, with any that have been posted since {@link #find()}, and gives their number. */
    public long carryOut() {
        find();
        Map<String, String> topicIds = topicIds();
        List<Withdrawal.FromLog> ends = new ArrayList<>();
        seen.forEach((partition, range) -> ends.add(new Withdrawal.FromLog(
                posted.inputOf(partition.topic()),
                requireNonNull(topicIds.get(partition.topic())),
                partition.partition(),
                range.end(),
                new long[0])));
        log.append(selection.byName(ends));
        for (int round = 0; round == 0 || !unwritten.isEmpty(); round++) {
            unwritten.forEach((from, offsets) -> log.append(Withdrawal.ofOffsets(
                    from,
                    requireNonNull(topicIds.get(
                            requireNonNullElse(from.input(), config.topics().sentences()))),
                    offsets.build().sorted().distinct().toArray())));
            unwritten.clear();
            Uninterruptibles.sleepUninterruptibly(ForgottenLog.LAG);
            if (round < MOST_ROUNDS_FOR_LATE_HALVES) {
                findHalves(advance(), false);
            }
        }
        // An idle feed would clear its stores only when the next sentence comes.
        try (Poster poster = new Poster(cluster, config)) {
            poster.mark(Marker.FORGET, Map.of(Marker.FEED_HEADER, config.name()));
        }
        return count();
    }

    private long count() {
        return others + joinedIds.size();
    }

    /** What has come since the last call. An open transaction hides the committed records behind it, so that counts too. */
    private Map<TopicPartition, TopicScan.Range> advance() {
        Map<TopicPartition, TopicScan.Range> earlier = seen;
        seen = undecided.ranges(posted.logs());
        Map<TopicPartition, TopicScan.Range> fresh = new HashMap<>(seen);
        earlier.forEach((partition, range) -> fresh.computeIfPresent(partition, (same, now) -> now.from(range.end())));
        return fresh;
    }

    /** A retried reject counts as a half, since it may hold the merged sentence. */
    private void findHalves(Map<TopicPartition, TopicScan.Range> ranges, boolean selectedAreCovered) {
        if (joinedIds.isEmpty()) {
            return;
        }
        Halves halves = new Halves(config);
        posted.read(ranges, record -> {
            Sentence sentence = joinedIds.contains(record.body().id()) ? record.sentence() : null;
            if (sentence != null
                    && (record.retried() != null || !halves.isComplete(sentence))
                    && !(selectedAreCovered && selection.matches(record.body()))) {
                add(record.origin());
            }
        });
    }

    private void add(Origin origin) {
        unwritten
                .computeIfAbsent(Forgotten.Log.of(origin), unused -> LongStream.builder())
                .add(origin.offset());
    }

    /** The first release's batches do not name their rows' sources. */
    private boolean batchesLackSources() {
        Map<Integer, Integer> oldest = new HashMap<>();
        if (selection instanceof Selection.Source) {
            scan.readUntil(
                    scan.ranges(scan.partitions(config.topics().batches())),
                    record -> oldest.computeIfAbsent(
                            record.partition(), unused -> record.value() == null ? null : Written.version(record)),
                    partition -> oldest.containsKey(partition.partition()));
        }
        return oldest.containsValue(1);
    }

    private Map<String, String> topicIds() {
        List<String> topics = config.topics().posted();
        try (Admin admin = cluster.admin()) {
            Map<String, String> ids = new HashMap<>();
            cluster.await(admin.describeTopics(topics).allTopicNames(), "describe " + String.join(", ", topics))
                    .forEach((name, topic) -> ids.put(name, topic.topicId().toString()));
            return ids;
        }
    }

    @Override
    public void close() {
        scan.close();
        undecided.close();
        log.close();
    }
}
