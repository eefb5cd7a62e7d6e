package batchfeed.cli;

import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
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
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Run a Kafka broker, a schema registry and the feed in one process, on this machine only.")
final class UpCommand implements Runnable {
    @Option(names = "--config", paramLabel = "FILE", description = "The feed. Without it: broker and registry alone.")
    private @Nullable Path configFile;

    @Option(names = "--data", paramLabel = "DIR", description = "Where the topics are kept. Default: ./batchfeed-data.")
    private Path data = Path.of("batchfeed-data");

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
        LocalStack.tellBeforeBrokerHalts(data, Terminal::tell);
        try {
            serve(StopSignal.listen());
        } catch (UsageError e) {
            throw e;
        } catch (RuntimeException e) {
            // Whoever meets a full disk first has its own word for it.
            throw LocalStack.fullDisk(data)
                    .<RuntimeException>map(why -> new Failure(why, e))
                    .orElse(e);
        }
    }

    private void serve(CompletableFuture<Void> stop) {
        if (configFile == null) {
            try (LocalStack stack = LocalStack.start(data, port, registryPort)) {
                FeedService.ready(addresses(stack));
                stop.join();
            }
            return;
        }
        FeedConfig config = FeedConfig.load(configFile);
        Pipeline pipeline = Pipeline.load(config);
        if (stop.isDone()) {
            return;
        }
        try (LocalStack stack = LocalStack.start(data, port, registryPort)) {
            Cluster cluster = new Cluster(stack.bootstrap(), stack.registryUrl(), config);
            try (MonitorServer monitor = metrics.listen(config);
                    RunningFeed feed = RunningFeed.start(pipeline, cluster, true, stack.stateFolder())) {
                FeedService.serve(feed, pipeline, cluster, monitor, addresses(stack), stop);
            }
        }
    }

    private static String addresses(LocalStack stack) {
        return "bootstrap=" + stack.bootstrap() + " registry=" + stack.registryUrl();
    }
}
