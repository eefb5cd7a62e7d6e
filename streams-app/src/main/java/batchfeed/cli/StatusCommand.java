package batchfeed.cli;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.status.FeedStatus;
import batchfeed.status.StatusReport;
import batchfeed.terminal.Terminal;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description =
                "Show a feed's lag, open windows, throughput, padding, rejections and drift, and how far each trainer has read and what it reports.")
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
        FeedStatus status = FeedStatus.read(connection.connect(config), config);
        if (json) {
            Terminal.printJson(status.toJson());
        } else {
            new StatusReport(status).toLines().forEach(line -> Terminal.OUT.println(Wording.printable(line)));
        }
    }
}
