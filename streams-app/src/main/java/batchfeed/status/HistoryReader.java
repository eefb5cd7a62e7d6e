package batchfeed.status;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.Topics;
import batchfeed.history.History;
import batchfeed.history.Journal;
import batchfeed.history.RankReport;
import batchfeed.history.Reports;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads a feed's history and its trainers' reports, whether or not it runs. Both are empty while their topics are
 * missing. Keep one open to ask often: it then reads little. Safe on many threads.
 */
public final class HistoryReader implements AutoCloseable {
    private static final int FIRST_LOOK = 256;

    private final String historyTopic;
    private final String reportsTopic;
    private final TopicScan scan;
    private final Map<String, RankReport> ranks = new HashMap<>();
    private Map<String, Reports> reports = Map.of();
    private long reportsEnd;
    private History history = History.EMPTY;
    private long historyEnd;

    public HistoryReader(Cluster cluster, Topics topics) {
        historyTopic = topics.applicationId() + "-history-changelog";
        reportsTopic = topics.reports();
        scan = new TopicScan(cluster);
    }

    public synchronized History history() {
        long end = held(historyTopic).end();
        if (end != historyEnd) {
            Map<Integer, byte[]> stored = new HashMap<>();
            scan.tails(
                    historyTopic,
                    FIRST_LOOK,
                    record -> {
                        if (record.key() != null && record.key().length == Integer.BYTES) {
                            stored.put(ByteBuffer.wrap(record.key()).getInt(), record.value());
                        }
                    },
                    partition -> stored.containsKey(Journal.SNAPSHOT));
            history = new Journal(stored::get).history();
            historyEnd = end;
        }
        return history;
    }

    /** By trainer. */
    public synchronized Map<String, Reports> reports() {
        TopicScan.Range held = held(reportsTopic);
        if (held.end() == reportsEnd) {
            return reports;
        }
        if (held.end() < reportsEnd) { // The topic was made anew.
            ranks.clear();
            reportsEnd = 0;
        }
        Map<String, byte[]> newest = new HashMap<>();
        scan.read(Map.of(new TopicPartition(reportsTopic, 0), held.from(reportsEnd)), record -> {
            if (record.key() != null) {
                newest.put(
                        new String(record.key(), StandardCharsets.UTF_8),
                        requireNonNullElse(record.value(), new byte[0]));
            }
        });
        newest.forEach((key, value) ->
                ranks.compute(key, (unused, old) -> RankReport.parse(value).orElse(null)));
        reports = Reports.of(ranks.values());
        reportsEnd = held.end();
        return reports;
    }

    private TopicScan.Range held(String topic) {
        return scan.partitions(topic).isEmpty() ? new TopicScan.Range(0, 0) : scan.range(new TopicPartition(topic, 0));
    }

    @Override
    public synchronized void close() {
        scan.close();
    }
}
