package batchfeed.page;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Something that open pages keep asking for. It is read only when asked, once for all who ask, and the more rarely the
 * more it costs. A slow reading, as from a broker that is down, holds no request up for long.
 */
final class Sampled<T> {
    private static final Logger LOG = LoggerFactory.getLogger(Sampled.class);
    private static final long PATIENCE_MILLIS = 500;
    /** The rest after a reading, as a multiple of its CPU time. */
    private static final int REST_PER_COST = 400;

    private static final long LONGEST_REST = Duration.ofSeconds(60).toNanos();
    private static final long OUTDATED = 2 * LONGEST_REST;

    /** With neither a value nor an error, the reading is still under way. */
    record Sample<T>(@Nullable T value, @Nullable String error) {
        <U> Sample<U> map(Function<T, U> change) {
            return new Sample<>(value == null ? null : change.apply(value), error);
        }
    }

    private final Supplier<T> read;
    private final long shortestRest;
    private CompletableFuture<Boolean> reading = CompletableFuture.completedFuture(true);
    private Sample<T> latest = new Sample<>(null, null);
    private long readAt = System.nanoTime();
    private long rest;
    private long lastCost;

    Sampled(Duration shortestRest, Supplier<T> read) {
        this.read = read;
        this.shortestRest = shortestRest.toNanos();
    }

    Sample<T> get() {
        begin().copy()
                .completeOnTimeout(false, PATIENCE_MILLIS, TimeUnit.MILLISECONDS)
                .join();
        synchronized (this) {
            return System.nanoTime() - readAt < OUTDATED ? latest : new Sample<>(null, null);
        }
    }

    private synchronized CompletableFuture<Boolean> begin() {
        if (reading.isDone() && System.nanoTime() - readAt >= rest) {
            reading = CompletableFuture.supplyAsync(this::take, job -> {
                Thread thread = new Thread(job, "batchfeed-page");
                thread.setDaemon(true);
                thread.start();
            });
        }
        return reading;
    }

    private boolean take() {
        Sample<T> sample;
        try {
            sample = new Sample<>(read.get(), null);
        } catch (RuntimeException e) {
            LOG.debug("the page cannot read the feed", e);
            sample = new Sample<>(null, Reply.explain(e));
        }
        // The thread has done nothing else.
        long cost = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        synchronized (this) {
            latest = sample;
            readAt = System.nanoTime();
            // One costly reading, such as the first, which loads classes, says little about the next.
            rest = Math.max(shortestRest, Math.min(LONGEST_REST, REST_PER_COST * Math.min(cost, lastCost)));
            lastCost = cost;
        }
        return true;
    }
}
