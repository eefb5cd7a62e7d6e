package batchfeed.cli;

import batchfeed.admin.FeedReset;
import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.terminal.Terminal;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Delete a stopped feed's topics and positions, so that it starts from nothing. Asks first.")
final class ResetCommand implements Runnable {
    @Option(names = "--config", required = true, paramLabel = "FILE", description = "The feed.")
    private Path configFile;

    @Option(names = "--keep-sentences", description = "Keep the sentences, so that the feed batches them all again.")
    private boolean keepSentences;

    @Option(names = "--yes", description = "Do not ask.")
    private boolean yes;

    @Mixin
    private ConnectionOptions connection;

    @Override
    public void run() {
        FeedConfig config = FeedConfig.load(configFile);
        Cluster cluster = connection.connect(config);
        FeedReset reset = FeedReset.plan(cluster, config, keepSentences);
        if (reset.topics().isEmpty()) {
            Terminal.tell("nothing to reset: there is no feed " + Wording.quote(config.name()) + " on "
                    + cluster.bootstrap());
            return;
        }
        if (!yes) {
            confirm(config, cluster, reset);
        }
        reset.carryOut();
        reset.topics().forEach(topic -> Terminal.OUT.println("deleted " + topic));
        if (!reset.topics().contains(config.topics().sentences())) {
            Terminal.OUT.println(
                    "kept " + config.topics().sentences() + ", which the feed will read again from its beginning");
        }
        if (!keepSentences
                && !(config.topics().ownsSentences() && config.topics().inputs().isEmpty())) {
            Terminal.tell(
                    "if you have used 'forget', repeat it: the feed will read those sentences again from your topics");
        }
    }

    private static void confirm(FeedConfig config, Cluster cluster, FeedReset reset) {
        Terminal.ERR.println("This permanently deletes these topics on " + cluster.bootstrap() + ":");
        reset.topics().forEach(topic -> Terminal.ERR.println("  " + topic));
        Confirmation.require(
                "Trainers' checkpoints will no longer resume. Type the feed's name (" + config.name()
                        + ") to continue: ",
                config.name()::equals,
                "nothing was deleted");
    }
}
