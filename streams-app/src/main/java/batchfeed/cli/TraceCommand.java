package batchfeed.cli;

import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.terminal.Terminal;
import batchfeed.trace.TraceJson;
import batchfeed.trace.TraceText;
import batchfeed.trace.Traced;
import batchfeed.trace.Tracer;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Show the sentences behind a batch, or all that became of an id.", sortOptions = false)
final class TraceCommand implements Runnable {
    @Option(names = "--config", paramLabel = "FILE", required = true, description = "The feed.")
    private Path configFile;

    @Option(names = "--batch", paramLabel = "N", description = "Show this batch's sentences, as they were posted.")
    private @Nullable Long batch;

    @Option(
            names = "--id",
            paramLabel = "ID",
            description = "Show this id's rows and rejections. Reads the whole feed.")
    private @Nullable String id;

    @Option(names = "--json", description = "Print each as a line of JSON.")
    private boolean json;

    @Mixin
    private ConnectionOptions connection;

    @Override
    public void run() {
        if ((batch == null) == (id == null)) {
            throw new UsageError("give either --batch N or --id ID");
        }
        FeedConfig config = FeedConfig.load(configFile);
        try (Tracer tracer = new Tracer(connection.connect(config), config)) {
            if (batch != null) {
                print(tracer.rows(batch), "every row of batch " + batch + " is forgotten");
            } else if (id != null) {
                print(tracer.id(id), "no sentence has the id " + Wording.quote(id) + ", unless it is forgotten");
                if (tracer.isTrimmed()) {
                    Terminal.tell("the feed's beginning is trimmed, and was not searched");
                }
            }
        }
    }

    private void print(List<? extends Traced> found, String ifNone) {
        for (Traced traced : found) {
            if (json) {
                Terminal.printJson(TraceJson.of(traced));
            } else {
                Terminal.OUT.println(TraceText.of(traced));
            }
        }
        if (found.isEmpty()) {
            Terminal.tell(ifNone);
        }
    }
}
