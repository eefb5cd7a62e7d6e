package batchfeed.read;

import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.meta.ForgottenLog;
import batchfeed.meta.RowLayout;
import batchfeed.record.Batch;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Leaves out of another reader's items what is forgotten. */
final class Remembered implements FeedReader {
    private final FeedReader all;
    private final ForgottenLog log;
    private final RowLayout layout;

    private Remembered(FeedReader all, ForgottenLog log, RowLayout layout) {
        this.all = all;
        this.log = log;
        this.layout = layout;
    }

    static FeedReader of(Cluster cluster, FeedConfig config, Supplier<FeedReader> all) {
        ForgottenLog log = new ForgottenLog(cluster, config.topics());
        try {
            log.caughtUp();
            return new Remembered(all.get(), log, RowLayout.of(config));
        } catch (RuntimeException e) {
            log.close();
            throw e;
        }
    }

    @Override
    public @Nullable Item next(Duration wait) {
        long deadline = System.nanoTime() + wait.toNanos();
        while (true) {
            Item item = all.next(Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
            if (item instanceof BatchItem batch) {
                Optional<Batch> rest =
                        RowRemoval.without(log.recent(), batch.numbered().batch(), layout);
                if (rest.isPresent()) {
                    return new BatchItem(new Batch.Numbered(batch.numbered().number(), rest.get()));
                }
            } else if (!(item instanceof RejectedItem reject && log.recent().has(reject.rejected()))) {
                return item;
            }
        }
    }

    @Override
    public boolean finished() {
        return all.finished();
    }

    @Override
    public void close() {
        all.close();
        log.close();
    }
}
