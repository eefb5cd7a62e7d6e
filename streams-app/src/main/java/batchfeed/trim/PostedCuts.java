package batchfeed.trim;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.FeedDescription;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Written;
import batchfeed.read.RowRemoval;
import batchfeed.record.Batch;
import batchfeed.record.Origin;
import batchfeed.stream.Unbatched;
import batchfeed.trace.PostedHalves;
import com.google.common.hash.Hashing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Finds how much of each log of posted records lies behind the batches that are trimmed. A log is cut at its first
 * sentence that is in a later batch or in none yet, so that all of those can still be traced and batched anew.
 */
final class PostedCuts {
    private final Cluster cluster;
    private final Topics topics;
    private final TopicScan scan;
    private final Map<TopicPartition, Long> lastTrimmed = new HashMap<>();
    private final Map<TopicPartition, Long> firstKept = new HashMap<>();
    private final Map<TopicPartition, Long> firstBatched = new HashMap<>();
    private final LongStream.Builder keptIds = LongStream.builder();
    private final boolean joins;
    private long batchesBefore;

    PostedCuts(Cluster cluster, FeedConfig config, FeedDescription feed, TopicScan scan, long before) {
        this.cluster = cluster;
        this.scan = scan;
        topics = config.topics();
        joins = feed.join();
        // In the order in which sentences travel, so that one which moves on meanwhile is met again.
        Unbatched.read(scan, topics, this::keep);
        scan.all(topics.batches(), record -> {
            if (record.value() != null) {
                note(Written.batch(record), before);
            }
        });
        if (before > 0) {
            // What an earlier trim had to keep, or retention left, has no batch any more.
            firstBatched.forEach((log, offset) -> lastTrimmed.merge(log, offset - 1, Math::max));
        }
        if (joins) {
            keepHalves(new PostedHalves(scan, cluster, config, feed));
        }
    }

    long batchesBefore() {
        return batchesBefore;
    }

    boolean isBehind(TopicPartition log, long offset) {
        return offset <= lastTrimmed.getOrDefault(log, -1L) && offset < firstKept.getOrDefault(log, Long.MAX_VALUE);
    }

    /** Adds the cuts of the feed's own topic of sentences, and counts the sentences before them. */
    long cutOwn(Map<TopicPartition, Long> cuts, Consumer<String> notices) {
        Map<TopicPartition, TopicScan.Range> read = scan.ranges(scan.partitions(topics.sentences()));
        Readers readers = new Readers(cluster, scan, topics);
        read.replaceAll(
                (log, range) -> new TopicScan.Range(range.start(), Math.min(range.end(), readers.slowest(log))));
        Map<TopicPartition, Beginning> beginnings = new HashMap<>();
        read.forEach((log, range) -> beginnings.put(log, new Beginning(Math.max(range.start(), range.end()))));
        scan.readUntil(
                read,
                record -> {
                    TopicPartition log = new TopicPartition(record.topic(), record.partition());
                    requireNonNull(beginnings.get(log))
                            .offer(record.offset(), Marker.of(record.headers()), isBehind(log, record.offset()));
                },
                log -> requireNonNull(beginnings.get(log)).stopped);
        // A feed that starts here pairs the partitions' end markers by their count, so each must lose as many.
        int ends = beginnings.values().stream()
                .mapToInt(beginning -> beginning.ends.size())
                .min()
                .orElse(0);
        beginnings.forEach(
                (log, beginning) -> cuts.put(log, beginning.upToEnd(ends).offset()));
        readers.others(this::isBehind)
                .forEach(other -> notices.accept(
                        "the feed " + other + " has yet to read some of these sentences, so those stay"));
        return beginnings.values().stream()
                .mapToLong(beginning -> beginning.upToEnd(ends).sentences())
                .sum();
    }

    private void note(Batch.Numbered numbered, long before) {
        Batch batch = numbered.batch();
        batchesBefore += numbered.number() < before ? 1 : 0;
        for (int row = 0; row < batch.ids().size(); row++) {
            Origin origin = RowRemoval.origin(batch, row);
            if (batch.drawn().get(row)) {
                continue; // A pool has a copy of its own.
            }
            if (numbered.number() < before) {
                lastTrimmed.merge(logOf(origin), origin.offset(), Math::max);
            } else {
                firstBatched.merge(logOf(origin), origin.offset(), Math::min);
                keep(origin, batch.ids().get(row));
            }
        }
    }

    private void keep(Origin origin, @Nullable String id) {
        firstKept.merge(logOf(origin), origin.offset(), Math::min);
        if (joins && id != null) {
            keptIds.add(hash(id));
        }
    }

    /** A joined sentence has the position of its last half, and the others lie before that. */
    private void keepHalves(PostedHalves halves) {
        long[] ids = keptIds.build().sorted().toArray();
        Map<TopicPartition, TopicScan.Range> ranges = scan.ranges(topics.posted().stream()
                .flatMap(topic -> scan.partitions(topic).stream())
                .toList());
        ranges.replaceAll((log, range) ->
                new TopicScan.Range(range.start(), Math.min(range.end(), lastTrimmed.getOrDefault(log, -1L) + 1)));
        halves.find(
                ranges,
                id -> Arrays.binarySearch(ids, hash(id)) >= 0,
                origin -> firstKept.merge(logOf(origin), origin.offset(), Math::min));
    }

    private TopicPartition logOf(Origin origin) {
        return new TopicPartition(topics.holding(origin), origin.partition());
    }

    private static long hash(String id) {
        return Hashing.farmHashFingerprint64().hashUnencodedChars(id).asLong();
    }

    /** @param sentences how many lie before the offset */
    private record Cut(long offset, long sentences) {}

    /** The records of a partition up to its first sentence that stays. */
    private static final class Beginning {
        private final List<Cut> ends = new ArrayList<>();
        private long limit;
        private long sentences;
        private boolean stopped;

        Beginning(long limit) {
            this.limit = limit;
        }

        void offer(long offset, @Nullable Marker marker, boolean isBehind) {
            if (stopped) {
                return;
            }
            if (marker == Marker.END) {
                ends.add(new Cut(offset, sentences));
            } else if (marker == null && isBehind) {
                sentences++;
            } else if (marker == null) {
                limit = offset;
                stopped = true;
            }
        }

        /** The longest cut that deletes only so many end markers. */
        Cut upToEnd(int count) {
            return count < ends.size() ? ends.get(count) : new Cut(limit, sentences);
        }
    }
}
