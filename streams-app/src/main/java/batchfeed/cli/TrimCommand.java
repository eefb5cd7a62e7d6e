package batchfeed.cli;

import batchfeed.config.FeedConfig;
import batchfeed.config.Quantity;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.terminal.Terminal;
import batchfeed.trim.Trim;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Free the disk of a feed's oldest batches, and of the sentences and rejections behind them.")
final class TrimCommand implements Runnable {
    @Option(names = "--config", required = true, paramLabel = "FILE", description = "The feed.")
    private Path configFile;

    @Option(names = "--before", paramLabel = "N", description = "Delete the batches before this one.")
    private @Nullable Long before;

    @Option(
            names = "--older-than",
            paramLabel = "TIME",
            description = "Delete the batches made longer ago, such as 30d.")
    private @Nullable String olderThan;

    @Option(names = "--force", description = "Also delete batches that a trainer has yet to read.")
    private boolean force;

    @Option(names = "--dry-run", description = "Say what would be deleted, and delete nothing.")
    private boolean dryRun;

    @Mixin
    private ConnectionOptions connection;

    @Override
    public void run() {
        if ((before == null) == (olderThan == null)) {
            throw new UsageError("give either --before N or --older-than TIME");
        }
        Instant since = olderThan == null ? null : since(olderThan);
        FeedConfig config = FeedConfig.load(configFile);
        try (Trim trim = new Trim(connection.connect(config), config)) {
            Trim.Plan plan =
                    trim.plan(since == null ? Objects.requireNonNull(before) : trim.firstSince(since), Terminal::tell);
            if (!force) {
                plan.requireNoTrainerPassed();
            }
            if (!dryRun) {
                trim.carryOut(plan);
            }
            Terminal.OUT.println(
                    (dryRun ? "would delete " : "deleted ") + Wording.count(plan.batches(), "batch") + " before batch "
                            + plan.before() + ", " + Wording.count(plan.sentences(), "sentence") + " and "
                            + Wording.count(plan.rejects(), "rejection"));
            if (!dryRun && plan.batches() > 0) {
                Terminal.tell(
                        "the broker frees the disk at its next check, in whole files; 'batchfeed status' shows the size");
            }
        }
    }

    private static Instant since(String age) {
        long millis = Quantity.MILLISECONDS
                .parse(age)
                .orElseThrow(() -> new UsageError(
                        "--older-than: expected " + Quantity.MILLISECONDS.form() + ", not " + Wording.quote(age)));
        return Instant.ofEpochMilli(Math.max(0, System.currentTimeMillis() - millis));
    }
}
