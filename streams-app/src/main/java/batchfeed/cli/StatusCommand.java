package batchfeed.cli;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import batchfeed.status.FeedStatus;
import batchfeed.status.StatusReport;
import batchfeed.stream.OpenWindows;
import batchfeed.terminal.Terminal;
import java.nio.file.Path;
import java.time.Instant;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description =
                "Show a feed's lag, open windows, throughput, padding and rejects, and how far each trainer has read.")
final class StatusCommand implements Runnable {
    @Option(names = "--config", paramLabel = "FILE", required = true, description = "The feed.")
    private Path configFile;

    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Mixin
    private ConnectionOptions connection;

    @Override
    public void run() {
        FeedConfig config = FeedConfig.load(configFile);
        Cluster cluster = connection.connect(config);
        StatusReport report = new StatusReport(
                FeedDescription.read(cluster, config),
                FeedStatus.read(cluster, config),
                OpenWindows.read(cluster, config),
                Instant.now());
        if (json) {
            Terminal.printJson(report.toJson());
        } else {
            report.toLines().forEach(line -> Terminal.OUT.println(Wording.printable(line)));
        }
    }
}
