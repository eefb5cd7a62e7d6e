package batchfeed.stream;

import batchfeed.admin.FeedTopics;
import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.UnsafeSettings;
import batchfeed.meta.BackendNote;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.MissingSourceTopicException;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One copy of a feed: its topics made, its topology running, and a watchdog that turns a stall into a failure. */
public final class RunningFeed implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RunningFeed.class);
    private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(20);
    private static final int SWEEPS_AFTER_REBALANCE = 3;
    private static final int UNREADY_AFTER_SECONDS = 30;

    private final Cluster cluster;
    private final FeedSetup setup;
    private final FeedParts parts;
    private final KafkaStreams streams;
    private final DeadCopies deadCopies;
    private final BlockedInputs blockedInputs;
    private final RejectSummary rejects;
    private final long stallSeconds;
    private final CompletableFuture<Void> running = new CompletableFuture<>();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private final AtomicInteger sweepsLeft = new AtomicInteger();
    private final AtomicInteger stalledSeconds = new AtomicInteger();
    private final ScheduledExecutorService chores = Executors.newScheduledThreadPool(3, job -> {
        Thread thread = new Thread(job, "batchfeed-chores");
        thread.setDaemon(true);
        return thread;
    });
    private volatile boolean connected = true;
    private double lastWork;

    private RunningFeed(Pipeline pipeline, Cluster cluster, boolean onlyCopy, @Nullable Path stateRoot) {
        this.cluster = cluster;
        FeedConfig config = pipeline.config();
        Topics topics = config.topics();
        StreamsSettings settings = new StreamsSettings(config, cluster.settings());
        StreamsConfig streamsConfig = settings.toConfig();
        UnsafeSettings.in(cluster.settings()).forEach(LOG::warn);
        blockedInputs = new BlockedInputs(cluster, topics, onlyCopy);
        prepare(cluster, config, onlyCopy, blockedInputs);
        setup = new FeedSetup(pipeline, cluster, new FeedStats(settings.millis("transaction.timeout.ms")), stateRoot);
        parts = setup.parts();
        rejects = new RejectSummary(parts.stats(), this::warn);
        stallSeconds = Math.max(1, settings.millis("max.poll.interval.ms").toSeconds());
        streams =
                new KafkaStreams(setup.topology(), setup.complete(streamsConfig), new StreamsClients(cluster, topics));
        deadCopies = new DeadCopies(cluster, topics.applicationId());
    }

    /**
     * Creates the feed's topics if need be, and starts this copy.
     *
     * @param onlyCopy whether any other member of the feed's group must be left over from a crash
     */
    public static RunningFeed start(Pipeline pipeline, Cluster cluster, boolean onlyCopy) {
        return start(pipeline, cluster, onlyCopy, null);
    }

    /** @param stateRoot where to keep stores on disk; null for the usual place */
    public static RunningFeed start(Pipeline pipeline, Cluster cluster, boolean onlyCopy, @Nullable Path stateRoot) {
        RunningFeed feed = new RunningFeed(pipeline, cluster, onlyCopy, stateRoot);
        try {
            feed.begin();
            BackendNote.write(
                    cluster,
                    pipeline.config().topics(),
                    pipeline.backend().backend().toString());
            return feed;
        } catch (RuntimeException e) {
            feed.close();
            throw e;
        }
    }

    /** Completes when this copy first has its share of the partitions. */
    public CompletableFuture<Void> running() {
        return running;
    }

    /** Completes with what stopped the feed. */
    public CompletableFuture<Throwable> failure() {
        return failure;
    }

    public boolean isReady() {
        return streams.state() == KafkaStreams.State.RUNNING
                && connected
                && !failure.isDone()
                && !parts.input().isWaiting()
                && stalledSeconds.get() < UNREADY_AFTER_SECONDS;
    }

    public Cluster cluster() {
        return cluster;
    }

    public FeedConfig config() {
        return parts.pipeline().config();
    }

    public FeedStats stats() {
        return parts.stats();
    }

    /** The records of this copy's sentence partitions that it has yet to fetch. */
    public double lag() {

        // Kafka has spelled a topic's dots both ways in its tags.
        Set<String> spellings = parts.pipeline().config().topics().posted().stream()
                .flatMap(topic -> Stream.of(topic, topic.replace('.', '_')))
                .collect(Collectors.toSet());
        Map<String, Double> byPartition = new HashMap<>();
        streams.metrics().forEach((name, metric) -> {
            if (name.name().equals("records-lag")
                    && spellings.contains(name.tags().getOrDefault("topic", ""))) {
                byPartition.merge(
                        name.tags().getOrDefault("topic", "").replace('.', '_') + "/"
                                + name.tags().get("partition"),
                        valueOf(metric),
                        Math::max);
            }
        });
        return byPartition.values().stream().mapToDouble(Double::doubleValue).sum();
    }

    /** Commits, and leaves the group so that other copies take over at once. The open window stays in its changelog. */
    @Override
    public void close() {
        chores.shutdownNow();
        parts.input().stop();
        streams.close(CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP)
                .withTimeout(CLOSE_PATIENCE));
        deadCopies.close();
        rejects.tell();
        setup.close();
    }

    /** Clears away what a crash has left, and refuses to go on with data that is damaged or that the config would misread. */
    private static void prepare(Cluster cluster, FeedConfig config, boolean onlyCopy, BlockedInputs blockedInputs) {
        try (DeadCopies dead = new DeadCopies(cluster, config.topics().applicationId())) {
            if (onlyCopy) {
                dead.evictAll();
                dead.fence();
            }
        }
        FeedTopics.recorded(cluster, config).ifPresent(recorded -> {
            blockedInputs.unblock();
            FeedTopics.checkUnchanged(cluster, recorded, config.topics());
            new FeedLogs(cluster, config.topics()).damage().ifPresent(damage -> {
                throw new Failure(damage);
            });
            ConfigChange.check(cluster, config, recorded);
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The chores run until they are shut down, and throw nothing.
    private void begin() {
        parts.pipeline().backend(); // Loading ND4J must not count against the first transaction.
        streams.setUncaughtExceptionHandler(error -> {
            failure.complete(explain(error));
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        streams.setStateListener((state, earlier) -> {
            sweepsLeft.set(SWEEPS_AFTER_REBALANCE);
            if (state == KafkaStreams.State.RUNNING) {
                running.complete(null);
            } else if (state == KafkaStreams.State.ERROR) {
                failure.complete(new Failure("Kafka Streams has stopped; run with BATCHFEED_LOG=warn to see why"));
            }
        });
        streams.start();
        chores.scheduleWithFixedDelay(this::watch, 1, 1, TimeUnit.SECONDS);
        chores.scheduleWithFixedDelay(() -> setup.inputs().watch(failure::complete), 2, 2, TimeUnit.SECONDS);
        chores.scheduleWithFixedDelay(this::sweep, 1, 1, TimeUnit.SECONDS);
        chores.scheduleWithFixedDelay(rejects::everySecond, 1, 1, TimeUnit.SECONDS);
        chores.scheduleWithFixedDelay(blockedInputs::unblock, 5, 30, TimeUnit.SECONDS);
    }

    /** A process may run several feeds. */
    private void warn(String message) {
        LOG.warn("{}: {}", parts.pipeline().config().name(), message);
    }

    private Throwable explain(Throwable error) {
        Throwable cause = ExceptionUtils.getRootCause(error);
        if (cause instanceof MissingSourceTopicException) {
            return new Failure(
                    "a topic that the feed reads has been deleted (" + cause.getMessage()
                            + "); create it again, or take it out of 'inputs'",
                    cause);
        }
        return cause instanceof ApiException && ExceptionUtils.indexOfType(error, Failure.class) < 0
                ? cluster.failure("run the feed", cause)
                : error;
    }

    private void sweep() {
        if (streams.state() == KafkaStreams.State.REBALANCING
                || sweepsLeft.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
            deadCopies.fence();
        }
    }

    /** Counts its own ticks rather than read a clock, so that a paused machine is not taken for a stalled feed. */
    private void watch() {
        Map<MetricName, ? extends Metric> metrics = streams.metrics();
        // Polls go on while a restore waits behind a hanging transaction, so then only restored records are progress.
        double work = streams.state() == KafkaStreams.State.REBALANCING && connected
                ? sum(metrics, "consumer-fetch-manager-metrics", "records-consumed-total")
                : sum(metrics, "stream-thread-metrics", "poll-total")
                        + parts.stats().batches();
        if (work != lastWork || parts.input().isWaiting()) {
            lastWork = work;
            stalledSeconds.set(0);
        } else if (stalledSeconds.incrementAndGet() >= stallSeconds) {
            failure.complete(new Failure("the feed has made no progress for " + stallSeconds
                    + " s (max.poll.interval.ms);" + " check the brokers, then start it again"));
        }
        boolean hasConnection = !running.isDone() || sum(metrics, "consumer-metrics", "connection-count") > 0;
        if (hasConnection != connected) {
            connected = hasConnection;
            warn(hasConnection ? "Kafka answers again" : "no connection to Kafka; the feed waits for it");
        }
    }

    private static double sum(Map<MetricName, ? extends Metric> metrics, String group, String name) {
        return metrics.entrySet().stream()
                .filter(metric -> metric.getKey().name().equals(name)
                        && metric.getKey().group().equals(group))
                .mapToDouble(metric -> valueOf(metric.getValue()))
                .sum();
    }

    private static double valueOf(Metric metric) {
        return metric.metricValue() instanceof Number value && !Double.isNaN(value.doubleValue())
                ? value.doubleValue()
                : 0;
    }
}
