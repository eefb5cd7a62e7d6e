package batchfeed.status;

import batchfeed.admin.FeedGroups;
import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.history.History;
import batchfeed.history.Reports;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.stream.BatchCounter;
import batchfeed.stream.StageStatus;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link FeedStatus} that is cheap enough to read at every scrape: it reads no batches or rejects.
 *
 * @param trainers those whose groups this login may describe
 * @param reports by trainer, the one that began last first
 */
public record Overview(
        Instant time,
        History history,
        StageStatus stages,
        List<FeedStatus.Trainer> trainers,
        Map<String, Map<String, Reported>> reports,
        @Nullable Disk disk) {

    public static Overview read(Cluster cluster, FeedConfig config, HistoryReader stored) {
        Topics topics = config.topics();
        Instant now = Instant.now();
        try (Admin admin = cluster.admin();
                TopicScan scan = new TopicScan(cluster)) {
            long batches = BatchCounter.read(scan, topics).number();
            Map<String, Map<String, Reported>> reports = new LinkedHashMap<>();
            stored.reports().entrySet().stream()
                    .sorted(Map.Entry.comparingByValue(
                            Comparator.comparingDouble(Reports::began).reversed()))
                    .forEach(trainer -> reports.put(trainer.getKey(), Reported.of(trainer.getValue())));
            return new Overview(
                    now,
                    stored.history(),
                    StageStatus.read(cluster, config),
                    FeedStatus.trainers(
                            new FeedGroups(cluster, admin, topics),
                            batches,
                            FeedStatus.oldestBatch(scan, topics, batches),
                            now,
                            Map.of()),
                    reports,
                    Disk.read(cluster, admin, topics).orElse(null));
        }
    }
}
