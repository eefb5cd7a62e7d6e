package batchfeed.cli;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.monitor.MonitorServer;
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

    MonitorServer listen(FeedConfig config) {
        var unused = config.pageToken(); // A bad one is refused before the feed starts.
        return new MonitorServer(
                requireNonNullElse(host, config.metrics().host()),
                checkPort(
                        "--metrics-port",
                        requireNonNullElse(port, config.metrics().port())));
    }

    static int checkPort(String option, int port) {
        if (port < 0 || port > 65_535) {
            throw new UsageError(option + " must be from 1 to 65535, or 0 for a free one");
        }
        return port;
    }
}
