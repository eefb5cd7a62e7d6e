package batchfeed.cli;

import batchfeed.batching.Pipeline;
import batchfeed.kafka.Cluster;
import batchfeed.monitor.MonitorServer;
import batchfeed.service.FeedService;
import batchfeed.stream.RunningFeed;
import batchfeed.terminal.StopSignal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Run the feed against a Kafka cluster and registry. Start more instances to share the work.")
final class RunCommand implements Runnable {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            required = true,
            description = "The feed. Repeat it to run several.")
    private List<Path> configFiles;

    @Mixin
    private ConnectionOptions connection;

    @Mixin
    private MetricsOptions metrics;

    @Override
    public void run() {
        CompletableFuture<Void> stop = StopSignal.listen();
        List<Pipeline> pipelines = FeedFiles.load(configFiles);
        if (stop.isDone()) {
            return;
        }
        List<FeedService.Feed> feeds = new ArrayList<>();
        for (Pipeline pipeline : pipelines) {
            Cluster cluster = connection.connect(pipeline.config());
            feeds.add(new FeedService.Feed(pipeline, cluster, "bootstrap=" + cluster.bootstrap()));
        }
        try (MonitorServer monitor = metrics.listen(pipelines)) {
            FeedService.serve(feeds, (pipeline, cluster) -> RunningFeed.start(pipeline, cluster, false), monitor, stop);
        }
    }
}
