package batchfeed.cli;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.post.LabelChange;
import batchfeed.terminal.Terminal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Add labels to a running feed, or list its labels in the order of their ids.")
final class LabelsCommand implements Runnable {
    @Option(names = "--config", paramLabel = "FILE", required = true, description = "The feed.")
    private Path configFile;

    @Option(
            names = "--add",
            paramLabel = "NAME",
            arity = "1..*",
            description = "Append these, and retry the sentences that were rejected for them.")
    private List<String> names = new ArrayList<>();

    @Mixin
    private ConnectionOptions connection;

    @Override
    public void run() {
        FeedConfig config = FeedConfig.load(configFile);
        LabelChange change = new LabelChange(connection.connect(config), config);
        if (names.isEmpty()) {
            change.labels().forEach(label -> Terminal.OUT.println(Wording.printable(label)));
            return;
        }
        LabelChange.Outcome outcome = change.add(names, Terminal::tell);
        names.stream()
                .distinct()
                .forEach(name -> Terminal.OUT.println(outcome.labels().indexOf(name) + "\t" + Wording.printable(name)));
        Terminal.tell("added " + Wording.count(outcome.added().size(), "label") + ", which makes "
                + Wording.number(outcome.labels().size()) + ", and retried "
                + Wording.count(outcome.retried(), "sentence"));
    }
}
