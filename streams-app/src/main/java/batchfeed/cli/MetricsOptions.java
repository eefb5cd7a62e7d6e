package batchfeed.cli;

import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.monitor.MonitorServer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where {@code up} and {@code run} serve their page, metrics and health. */
final class MetricsOptions {
    @Option(
            names = "--metrics-port",
            paramLabel = "N",
            description =
                    "The port of the page, /metrics, /health/live and /health/ready. Default: metrics.port, else a free one.")
    private @Nullable Integer port;

    @Option(
            names = "--metrics-host",
            paramLabel = "HOST",
            description = "The address to serve them on. Default: metrics.host, else 127.0.0.1.")
    private @Nullable String host;

    MonitorServer listen(List<Pipeline> feeds) {
        List<FeedConfig> configs = feeds.stream().map(Pipeline::config).toList();
        configs.forEach(FeedConfig::pageToken); // A bad one is refused before any feed starts.
        Stream<String> hosts = configs.stream().map(config -> config.metrics().host());
        Stream<Integer> ports =
                configs.stream().map(config -> config.metrics().port()).filter(each -> each != 0);
        return new MonitorServer(
                host != null ? host : agreed(hosts, "host").orElseThrow(),
                checkPort(
                        "--metrics-port",
                        port != null ? port : agreed(ports, "port").orElse(0)));
    }

    private static <T> Optional<T> agreed(Stream<T> values, String key) {
        List<T> different = values.distinct().toList();
        if (different.size() > 1) {
            throw new UsageError("the configs differ in metrics." + key
                    + ", and a process has only one; choose it with --metrics-" + key);
        }
        return different.stream().findFirst();
    }

    static int checkPort(String option, int port) {
        if (port < 0 || port > 65_535) {
            throw new UsageError(option + " must be from 1 to 65535, or 0 for a free one");
        }
        return port;
    }
}
