import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.monitor.MonitorServer;
import batchfeed.service.FeedService;
import batchfeed.stream.RunningFeed;
import batchfeed.terminal.StopSignal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** For test_page.py: runs several feeds behind one page. Arguments: host, bootstrap, registry, and the configs. */
public final class SeveralFeeds {
    public static void main(String[] arguments) throws Exception {
        var stop = StopSignal.listen();
        List<RunningFeed> feeds = new ArrayList<>();
        try (MonitorServer monitor = new MonitorServer(arguments[0], 0)) {
            for (String file : List.of(arguments).subList(3, arguments.length)) {
                FeedConfig config = FeedConfig.load(Path.of(file));
                Pipeline pipeline = Pipeline.load(config);
                Cluster cluster = new Cluster(arguments[1], arguments[2], config);
                Path state = Files.createTempDirectory(Path.of(file).getParent(), "state");
                RunningFeed feed = RunningFeed.start(pipeline, cluster, false, state);
                monitor.watch(feed, pipeline, cluster);
                feeds.add(feed);
            }
            feeds.forEach(feed -> feed.running().join());
            FeedService.ready("page=" + monitor.url() + "/");
            stop.join();
            feeds.forEach(RunningFeed::close);
        }
        System.exit(0);
    }
}
