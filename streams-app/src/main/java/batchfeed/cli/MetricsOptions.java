package batchfeed.cli;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.monitor.MonitorServer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where {@code up} and {@code run} serve their metrics and health. */
final class MetricsOptions {
    @Option(
            names = "--metrics-port",
            paramLabel = "N",
            description =
                    "The port of /metrics, /health/live and /health/ready. Default: metrics.port, else a free one.")
    private @Nullable Integer port;

    MonitorServer listen(FeedConfig config) {
        return new MonitorServer(
                config.metrics().host(),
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
