package batchfeed.cli;

import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.monitor.MonitorServer;
import batchfeed.service.FeedService;
import batchfeed.stream.RunningFeed;
import batchfeed.terminal.StopSignal;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Run the feed against a Kafka cluster and registry. Start more instances to share the work.")
final class RunCommand implements Runnable {
    @Option(names = "--config", paramLabel = "FILE", required = true, description = "The feed.")
    private Path configFile;

    @Mixin
    private ConnectionOptions connection;

    @Mixin
    private MetricsOptions metrics;

    @Override
    public void run() {
        CompletableFuture<Void> stop = StopSignal.listen();
        FeedConfig config = FeedConfig.load(configFile);
        Pipeline pipeline = Pipeline.load(config);
        if (stop.isDone()) {
            return;
        }
        Cluster cluster = connection.connect(config);
        try (MonitorServer monitor = metrics.listen(config);
                RunningFeed feed = RunningFeed.start(pipeline, cluster, false)) {
            FeedService.serve(feed, pipeline, cluster, monitor, "bootstrap=" + cluster.bootstrap(), stop);
        }
    }
}
