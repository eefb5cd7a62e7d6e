package batchfeed.cli;

import batchfeed.batching.Pipeline;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.kafka.Cluster;
import batchfeed.local.LocalStack;
import batchfeed.monitor.MonitorServer;
import batchfeed.service.FeedService;
import batchfeed.stream.RunningFeed;
import batchfeed.terminal.StopSignal;
import batchfeed.terminal.Terminal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Run a Kafka broker, a schema registry and the feed in one process, on this machine only.")
final class UpCommand implements Runnable {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "The feed. Repeat it to run several. Without it: broker and registry alone.")
    private List<Path> configFiles = new ArrayList<>();

    @Option(names = "--data", paramLabel = "DIR", description = "Where the topics are kept. Default: ./batchfeed-data.")
    private @Nullable Path data;

    @Option(names = "--temporary", description = "Keep the topics in a new folder, and delete it at the end.")
    private boolean temporary;

    @Option(
            names = "--stop-with-parent",
            paramLabel = "PID",
            description = "Stop when this process, which started it, has ended.")
    private @Nullable Long parent;

    @Option(names = "--port", paramLabel = "N", description = "Kafka's port; 0 takes a free one. Default: 9092.")
    private int port = 9092;

    @Option(
            names = "--registry-port",
            paramLabel = "N",
            description = "The registry's port; 0 takes a free one. Default: 8081.")
    private int registryPort = 8081;

    @Mixin
    private MetricsOptions metrics;

    @Override
    public void run() {
        MetricsOptions.checkPort("--port", port);
        MetricsOptions.checkPort("--registry-port", registryPort);
        if (temporary && data != null) {
            throw new UsageError("give either --data or --temporary");
        }
        CompletableFuture<Void> stop = StopSignal.listen();
        if (parent != null) {
            StopSignal.raiseWithout(parent, stop);
        }
        if (temporary) {
            TemporaryFolder.use("batchfeed-data", folder -> runIn(folder, stop));
        } else {
            runIn(Objects.requireNonNullElse(data, Path.of("batchfeed-data")), stop);
        }
    }

    private void runIn(Path folder, CompletableFuture<Void> stop) {
        LocalStack.tellBeforeBrokerHalts(folder, Terminal::tell);
        try {
            serve(folder, stop);
        } catch (UsageError e) {
            throw e;
        } catch (RuntimeException e) {
            // Whoever meets a full disk first has its own word for it.
            throw LocalStack.fullDisk(folder)
                    .<RuntimeException>map(why -> new Failure(why, e))
                    .orElse(e);
        }
    }

    private void serve(Path folder, CompletableFuture<Void> stop) {
        List<Pipeline> pipelines = FeedFiles.load(configFiles);
        if (stop.isDone()) {
            return;
        }
        try (LocalStack stack = LocalStack.start(folder, port, registryPort)) {
            String addresses = "bootstrap=" + stack.bootstrap() + " registry=" + stack.registryUrl();
            if (pipelines.isEmpty()) {
                FeedService.ready(addresses);
                stop.join();
                return;
            }
            List<FeedService.Feed> feeds = pipelines.stream()
                    .map(pipeline -> new FeedService.Feed(
                            pipeline,
                            new Cluster(stack.bootstrap(), stack.registryUrl(), pipeline.config()),
                            addresses))
                    .toList();
            try (MonitorServer monitor = metrics.listen(pipelines)) {
                FeedService.serve(
                        feeds,
                        (pipeline, cluster) -> RunningFeed.start(pipeline, cluster, true, stack.stateFolder()),
                        monitor,
                        stop);
            }
        }
    }
}
