package batchfeed.service;

import batchfeed.batching.Pipeline;
import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.monitor.MonitorServer;
import batchfeed.stream.RunningFeed;
import batchfeed.tensor.Backend;
import batchfeed.terminal.Terminal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Runs feeds beside their monitoring endpoints until all have failed or the process is told to stop: what {@code up}
 * and {@code run} share. A feed that fails leaves the others running.
 */
public final class FeedService implements AutoCloseable {
    /** @param addresses how its ready line names the cluster */
    public record Feed(Pipeline pipeline, Cluster cluster, String addresses) {
        String name() {
            return pipeline.config().name();
        }
    }

    private final List<Feed> feeds;
    private final MonitorServer monitor;
    private final Map<Feed, RunningFeed> running = new LinkedHashMap<>();
    private final Map<Feed, RunningFeed> unannounced = new LinkedHashMap<>();
    private final List<String> failed = new ArrayList<>();

    private FeedService(List<Feed> feeds, MonitorServer monitor) {
        this.feeds = feeds;
        this.monitor = monitor;
    }

    public static void serve(
            List<Feed> feeds,
            BiFunction<Pipeline, Cluster, RunningFeed> starter,
            MonitorServer monitor,
            CompletableFuture<Void> stop) {
        try (FeedService service = new FeedService(feeds, monitor)) {
            // No feed is announced before all have their topics.
            feeds.stream().takeWhile(feed -> !stop.isDone()).forEach(feed -> service.start(feed, starter));
            service.watch(stop);
        }
    }

    public static void ready(String details) {
        announce("ready " + details);
    }

    @Override
    public void close() {
        running.values().forEach(RunningFeed::close);
    }

    private void start(Feed feed, BiFunction<Pipeline, Cluster, RunningFeed> starter) {
        RunningFeed started;
        try {
            started = starter.apply(feed.pipeline(), feed.cluster());
        } catch (RuntimeException e) {
            fail(feed, e);
            monitor.watch(null, feed.pipeline(), feed.cluster());
            return;
        }
        running.put(feed, started);
        unannounced.put(feed, started);
        String whyNotCuda = feed.pipeline().backend().whyNotCuda();
        if (!whyNotCuda.isEmpty()) {
            Terminal.tell("tensors are built on the CPU: " + whyNotCuda);
        }
        monitor.watch(started, feed.pipeline(), feed.cluster());
    }

    private void watch(CompletableFuture<Void> stop) {
        while (!running.isEmpty() && !stop.isDone()) {
            CompletableFuture.anyOf(Stream.of(
                                    Stream.of(stop),
                                    running.values().stream().map(RunningFeed::failure),
                                    unannounced.values().stream().map(RunningFeed::running))
                            .flatMap(events -> events)
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
            new LinkedHashMap<>(running).forEach((feed, started) -> {
                if (started.failure().isDone()) {
                    running.remove(feed);
                    unannounced.remove(feed);
                    started.close();
                    fail(feed, new CompletionException(started.failure().join()));
                } else if (started.running().isDone() && !stop.isDone() && unannounced.remove(feed) != null) {
                    Backend backend = feed.pipeline().backend().backend();
                    ready(feed.addresses() + " feed=" + feed.name() + " backend=" + backend + " metrics="
                            + monitor.url() + "/metrics page=" + monitor.url() + "/");
                }
            });
        }
        if (!failed.isEmpty()) {
            throw new Failure(Wording.count(failed.size(), "feed") + " had failed: " + String.join(", ", failed));
        }
    }

    private void fail(Feed feed, RuntimeException cause) {
        if (feeds.size() == 1) {
            throw cause;
        }
        failed.add(feed.name());
        Terminal.tell("the feed " + Wording.quote(feed.name()) + " has stopped: " + Failure.explain(cause));
        announce("failed feed=" + feed.name());
    }

    private static void announce(String line) {
        Terminal.OUT.println(line);
        Terminal.OUT.flush();
    }
}
