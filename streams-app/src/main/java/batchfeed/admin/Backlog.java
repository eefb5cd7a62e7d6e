package batchfeed.admin;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * The posted records that a feed has yet to take.
 *
 * @param lag for each partition of the sentences, and then of any other input
 * @param losses a line for each input that no longer holds the feed's position
 */
public record Backlog(List<Long> lag, List<String> losses) {
    private static final int EXACT_LAG_OFFSETS = 100;

    public static Backlog read(Cluster cluster, Topics topics) {
        try (Admin admin = cluster.admin();
                TopicScan scan = new TopicScan(cluster)) {
            Map<TopicPartition, OffsetAndMetadata> taken =
                    new FeedGroups(cluster, admin, topics).committed(topics.applicationId());
            Map<TopicPartition, TopicScan.Range> held = scan.ranges(topics.posted().stream()
                    .flatMap(topic -> scan.partitions(topic).stream())
                    .toList());
            Map<TopicPartition, Long> lag = new LinkedHashMap<>();
            Map<TopicPartition, TopicScan.Range> few = new HashMap<>();
            Map<String, String> losses = new TreeMap<>();
            held.forEach((partition, range) -> {
                OffsetAndMetadata position = taken.get(partition);
                TopicScan.Range unread = position == null ? range : range.from(position.offset());
                // Transactions' own marks take offsets too, and would make a feed that has caught up look behind.
                boolean counted = unread.size() <= EXACT_LAG_OFFSETS;
                lag.put(partition, counted ? 0 : unread.size());
                if (counted) {
                    few.put(partition, unread);
                }
                if (position != null && position.offset() > range.end()) {
                    losses.put(
                            partition.topic(),
                            partition.topic()
                                    + " has lost its newest records, after the feed had taken them; the feed continues with what is posted from now on");
                } else if (position != null && range.start() - position.offset() > 1) {
                    losses.put(
                            partition.topic(),
                            "retention has deleted records of " + partition.topic()
                                    + " before the feed took them; raise the retention");
                }
            });
            scan.read(few, record -> lag.merge(new TopicPartition(record.topic(), record.partition()), 1L, Long::sum));
            return new Backlog(List.copyOf(lag.values()), List.copyOf(losses.values()));
        }
    }

    public long total() {
        return lag.stream().mapToLong(Long::longValue).sum();
    }
}
