package batchfeed.monitor;

import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.status.HistoryReader;
import batchfeed.status.Overview;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the feed's overview for a scrape, which must be answered even while Kafka is away. It lasts as long as the process. */
final class OverviewReader {
    private static final Logger LOG = LoggerFactory.getLogger(OverviewReader.class);

    /** Prometheus gives up after 10 by default. */
    private static final int PATIENCE_SECONDS = 5;

    private final Cluster cluster;
    private final FeedConfig config;
    private CompletableFuture<?> reading = CompletableFuture.completedFuture(null);
    private @Nullable HistoryReader stored;
    private volatile @Nullable Overview last;

    OverviewReader(Cluster cluster, FeedConfig config) {
        this.cluster = cluster;
        this.config = config;
    }

    /** A new one if it comes in time, or else the last. A read that outlasted an earlier call is not waited for. */
    synchronized Optional<Overview> newest() {
        if (reading.isDone()) {
            reading = CompletableFuture.runAsync(this::read, job -> {
                Thread thread = new Thread(job, "batchfeed-metrics");
                thread.setDaemon(true);
                thread.start();
            });
            reading.copy()
                    .completeOnTimeout(null, PATIENCE_SECONDS, TimeUnit.SECONDS)
                    .join();
        }
        return Optional.ofNullable(last);
    }

    private void read() {
        try {
            stored = stored == null ? new HistoryReader(cluster, config.topics()) : stored;
            last = Overview.read(cluster, config, stored);
        } catch (RuntimeException e) {
            LOG.debug("the metrics keep the whole feed's last figures", e);
        }
    }
}
