package batchfeed.service;

import batchfeed.batching.Pipeline;
import batchfeed.kafka.Cluster;
import batchfeed.monitor.MonitorServer;
import batchfeed.stream.RunningFeed;
import batchfeed.tensor.Backend;
import batchfeed.terminal.Terminal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Runs a feed beside its monitoring endpoints until it fails or is told to stop: what {@code up} and {@code run} share. */
public final class FeedService {
    private FeedService() {}

    /** @param addresses how the ready line names the cluster */
    public static void serve(
            RunningFeed feed,
            Pipeline pipeline,
            Cluster cluster,
            MonitorServer monitor,
            String addresses,
            CompletableFuture<Void> stop) {
        Backend.Choice choice = pipeline.backend();
        String name = pipeline.config().name();
        if (!choice.whyNotCuda().isEmpty()) {
            Terminal.tell("tensors are built on the CPU: " + choice.whyNotCuda());
        }
        monitor.watch(feed, pipeline, cluster);
        CompletableFuture.anyOf(feed.running(), feed.failure(), stop).join();
        if (!feed.failure().isDone() && !stop.isDone()) {
            ready(addresses + " feed=" + name + " backend=" + choice.backend() + " metrics=" + monitor.url()
                    + "/metrics page=" + monitor.url() + "/");
        }
        CompletableFuture.anyOf(feed.failure(), stop).join();
        if (feed.failure().isDone()) {
            throw new CompletionException(feed.failure().join());
        }
    }

    public static void ready(String details) {
        Terminal.OUT.println("ready " + details);
        Terminal.OUT.flush();
    }
}
