package batchfeed.local;

import java.io.File;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets the broker's files grow with its data. Kafka frees the disk only in whole files, so small ones make trimming
 * exact; but it keeps every file open, so a large folder needs large ones.
 */
final class SegmentSize implements AutoCloseable {
    static final String KEY = "log.segment.bytes";
    /** A file must hold the largest record that a topic takes by default. */
    static final long LEAST = 8 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(SegmentSize.class);
    private static final long MOST = 1 << 30;
    private static final int FILES_FOR_EACH_DOUBLING = 256;

    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(BasicThreadFactory.builder()
                    .namingPattern("batchfeed-segments")
                    .daemon()
                    .build());
    private final String bootstrap;
    private long current = LEAST;

    @SuppressWarnings("FutureReturnValueIgnored") // It runs until it is closed.
    SegmentSize(Path folder, String bootstrap) {
        this.bootstrap = bootstrap;
        timer.scheduleWithFixedDelay(() -> measure(folder), 1, 1, TimeUnit.MINUTES);
    }

    void fit(long folderBytes) throws ExecutionException, InterruptedException {
        long wanted = Math.max(LEAST, Math.min(MOST, Long.highestOneBit(folderBytes / FILES_FOR_EACH_DOUBLING)));
        if (wanted != current) {
            try (Admin admin = Admin.create(Map.of("bootstrap.servers", bootstrap))) {
                AlterConfigOp change =
                        new AlterConfigOp(new ConfigEntry(KEY, String.valueOf(wanted)), AlterConfigOp.OpType.SET);
                admin.incrementalAlterConfigs(
                                Map.of(new ConfigResource(ConfigResource.Type.BROKER, ""), List.of(change)))
                        .all()
                        .get();
            }
            current = wanted;
        }
    }

    /** Without the indexes, each of which claims 10 MB however little it holds. */
    static long recordBytes(Path folder) {
        return FileUtils.listFiles(folder.toFile(), new String[] {"log"}, true).stream()
                .mapToLong(File::length)
                .sum();
    }

    private void measure(Path folder) {
        try {
            fit(recordBytes(folder));
        } catch (ExecutionException | UncheckedIOException e) {
            LOG.debug("the folder is measured again in a minute", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
