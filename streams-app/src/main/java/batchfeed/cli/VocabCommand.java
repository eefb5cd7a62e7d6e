package batchfeed.cli;

import batchfeed.census.ListBuilder;
import batchfeed.census.ListBuilder.Existing;
import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.terminal.Terminal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = "Build the vocabularies and label files that the config names, from corpus files.",
        sortOptions = false)
final class VocabCommand implements Runnable {
    @Option(names = "--config", paramLabel = "FILE", required = true, description = "The feed's config.")
    private Path configFile;

    @Option(names = "--min-count", paramLabel = "N", description = "Leave out words seen fewer times. Default: 1.")
    private long minCount = 1;

    @Option(
            names = "--max-size",
            paramLabel = "N",
            description = "The most ids in a vocabulary of words, special tokens included.")
    private int maxSize = Integer.MAX_VALUE;

    @Option(names = "--extend", description = "Append what is new to the files that exist, keeping every id.")
    private boolean extend;

    @Option(names = "--force", description = "Replace the files that exist. Ids may change.")
    private boolean force;

    @Option(
            names = "--only",
            paramLabel = "NAME",
            split = ",",
            description = "Just these of labels, words, shapes, relations, source, target, features and vocabulary.")
    private List<String> only = new ArrayList<>();

    @Mixin
    private CorpusOptions input;

    @Override
    public void run() {
        if (extend && force) {
            throw new UsageError("give either --extend or --force");
        }
        if (minCount < 1 || maxSize < 1) {
            throw new UsageError("--min-count and --max-size must be at least 1");
        }
        if (input.isEndless()) {
            throw new UsageError("vocab must reach the corpus's end, so it cannot take --epochs forever");
        }
        FeedConfig config = FeedConfig.load(configFile);
        Existing existing = extend ? Existing.EXTEND : force ? Existing.REPLACE : Existing.KEEP;
        ListBuilder builder =
                new ListBuilder(config, new ListBuilder.Options(existing, only, minCount, maxSize), Terminal::tell);
        input.read(config, builder::add, () -> {});
        builder.write().forEach(list -> Terminal.OUT.println(Wording.printable(describe(list))));
    }

    private String describe(ListBuilder.Written list) {
        Double coverage = list.coverage();
        return list.file() + ": " + Wording.count(list.size(), "id")
                + (extend ? ", " + Wording.number(list.added()) + " new" : "")
                + (coverage == null
                        ? ""
                        : String.format(
                                Locale.ROOT,
                                ", covering %.1f%% of the corpus's words",
                                Math.floor(1000 * coverage) / 10));
    }
}
