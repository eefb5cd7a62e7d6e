package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import batchfeed.config.Topics;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * The last record that the feed has committed to each of the logs that it writes. Every transaction notes this among
 * the group's offsets, so that a log which has lost its tail can be told from one that never had it.
 *
 * <p>A log with one writer keeps its note in its own offset's metadata. The others cannot: their writers would
 * overwrite one another, and a repartition topic's offset is its reader's position. Each writer adds all that it knows
 * of those to one of its other notes.
 *
 * <p>A note is {@code written}, then for each topic a space and its name after the feed's, then for each partition
 * {@code ,PARTITION:OFFSET:TIMESTAMP} in base 36.
 */
final class LogEnds {
    private static final String NOTE = "written";
    /** Brokers take 4,096 by default. That is over 200 shared partitions, of which the last written are kept. */
    private static final int LONGEST_NOTE = 4000;

    private static final int RADIX = 36;

    /** @param timestamp as the broker reported it, which is no earlier than the record's own */
    record End(long offset, long timestamp) {
        static End later(End one, End other) {
            return one.offset >= other.offset ? one : other;
        }

        /** The first offset that another transaction of the same writer can get: this one's marker lies between. */
        long afterMarker() {
            return offset + 2;
        }
    }

    private LogEnds() {}

    static Map<TopicPartition, End> from(Topics topics, Collection<OffsetAndMetadata> committed) {
        Map<TopicPartition, End> ends = new HashMap<>();
        for (OffsetAndMetadata offset : committed) {
            List<String> words = List.of(offset.metadata().split(" ", -1));
            for (String word : words.subList(1, words.get(0).equals(NOTE) ? words.size() : 1)) {
                List<String> parts = List.of(word.split(",", -1));
                for (String part : parts.subList(1, parts.size())) {
                    long[] numbers = Arrays.stream(part.split(":", -1))
                            .mapToLong(number -> Long.parseLong(number, RADIX))
                            .toArray();
                    ends.merge(
                            new TopicPartition(topics.feed() + parts.get(0), (int) numbers[0]),
                            new End(numbers[1], numbers[2]),
                            End::later);
                }
            }
        }
        return ends;
    }

    /**
     * The offsets to commit with a transaction: at least one, on a topic that the group does not read.
     *
     * @param ends all that are known, with this transaction's
     */
    static Map<TopicPartition, OffsetAndMetadata> toOffsets(
            Topics topics, Map<TopicPartition, End> ends, Set<TopicPartition> written) {
        List<Map.Entry<TopicPartition, End>> shared = ends.entrySet().stream()
                .filter(log -> isShared(topics, log.getKey()))
                .sorted(Comparator.comparingLong(log -> -log.getValue().timestamp()))
                .toList();
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (TopicPartition log : written) {
            if (!isShared(topics, log)) {
                End end = requireNonNull(ends.get(log));
                List<Map.Entry<TopicPartition, End>> noted = new ArrayList<>(List.of(Map.entry(log, end)));
                if (offsets.isEmpty()) {
                    noted.addAll(shared);
                }
                // Past the marker, so that a monitor of consumer groups shows no lag.
                offsets.put(log, new OffsetAndMetadata(end.afterMarker(), note(topics, noted)));
            }
        }
        return offsets.isEmpty()
                ? Map.of(new TopicPartition(topics.meta(), 0), new OffsetAndMetadata(0, note(topics, shared)))
                : offsets;
    }

    static boolean isChangelog(TopicPartition log) {
        return log.topic().endsWith("-changelog");
    }

    private static boolean isShared(Topics topics, TopicPartition log) {
        return !isChangelog(log) && !log.topic().equals(topics.batches());
    }

    private static String note(Topics topics, List<Map.Entry<TopicPartition, End>> ends) {
        Map<String, StringBuilder> words = new TreeMap<>();
        int length = NOTE.length();
        for (Map.Entry<TopicPartition, End> log : ends) {
            String topic = " " + log.getKey().topic().substring(topics.feed().length());
            String part = "," + Integer.toString(log.getKey().partition(), RADIX) + ":"
                    + Long.toString(log.getValue().offset(), RADIX) + ":"
                    + Long.toString(log.getValue().timestamp(), RADIX);
            length += part.length() + (words.containsKey(topic) ? 0 : topic.length());
            if (length > LONGEST_NOTE) {
                break;
            }
            words.computeIfAbsent(topic, name -> new StringBuilder(name)).append(part);
        }
        return NOTE + String.join("", words.values());
    }
}
