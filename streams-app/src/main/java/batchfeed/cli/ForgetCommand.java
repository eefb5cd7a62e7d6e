package batchfeed.cli;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.terminal.Terminal;
import batchfeed.trace.Contents;
import batchfeed.trace.Forgetting;
import batchfeed.trace.Selection;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.Strings;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        description = "Withdraw sentences that have been posted, also from published batches. Asks first.",
        sortOptions = false,
        modelTransformer = ForgetCommand.OnlyReadingOptions.class)
final class ForgetCommand implements Runnable {
    @Spec
    private CommandSpec command;

    @Option(names = "--config", paramLabel = "FILE", required = true, description = "The feed.")
    private Path configFile;

    @Option(names = "--id", paramLabel = "ID", arity = "1..*", description = "The sentences with these ids.")
    private List<String> ids = new ArrayList<>();

    @Option(
            names = "--file",
            paramLabel = "FILE",
            arity = "1..*",
            description = "The sentences that equal this file's. Give the options that it was posted with.")
    private List<Path> files = new ArrayList<>();

    @Option(names = "--yes", description = "Do not ask.")
    private boolean yes;

    @Mixin(name = "corpus")
    private CorpusOptions corpus;

    @Mixin
    private ConnectionOptions connection;

    /** Keeps those of {@code post}'s options that say how a file is read. */
    static final class OnlyReadingOptions implements IModelTransformer {
        @Override
        public CommandSpec transform(CommandSpec command) {
            OptionSpec source = command.findOption("--source");
            Stream.of("--source", "--interleave", "--weights", "--count", "--epochs", "--shuffle", "--seed")
                    .forEach(name -> command.remove(command.findOption(name)));
            command.remove(command.positionalParameters().get(0));
            return command.addOption(source.toBuilder()
                    .description("The sentences of this source; with --file, only that file's.")
                    .build());
        }
    }

    @Override
    public void run() {
        List<String> sources = command.findOption("--source").getValue();
        if (ids.isEmpty() == (files.isEmpty() && sources.isEmpty()) || (files.isEmpty() && sources.size() > 1)) {
            throw new UsageError("give either --id ID..., one --source NAME, or --file FILE");
        }
        FeedConfig config = FeedConfig.load(configFile);
        Selection selection = !files.isEmpty()
                ? contents(config)
                : ids.isEmpty() ? new Selection.Source(sources.get(0)) : new Selection.Ids(Set.copyOf(ids));
        try (Forgetting forgetting = new Forgetting(connection.connect(config), config, selection)) {
            long count = forgetting.find();
            boolean hasMore = forgetting.missesTrimmed() && files.isEmpty();
            if (selection instanceof Contents contents && contents.unmatched() > 0) {
                Terminal.tell("the feed has no match for " + Wording.count(contents.unmatched(), "sentence")
                        + " of the file; give the options that it was posted with"
                        + (forgetting.missesTrimmed() ? ". Only --id and --source find trimmed sentences" : ""));
            }
            String more = hasMore ? ", and any that are trimmed but still in a pool or a batch" : "";
            if (count == 0 && !hasMore) {
                Terminal.OUT.println("forgot 0 sentences: none matches that is not forgotten already");
                return;
            }
            if (!yes) {
                confirm(Wording.count(count, "sentence") + " of " + Wording.quote(config.name()) + more);
            }
            Terminal.OUT.println("forgot " + Wording.count(forgetting.carryOut(), "sentence") + more);
        }
        Terminal.OUT.flush();
        Terminal.tell("older clients and plain Kafka consumers still see them, and a trained model is not changed;"
                + " docs/tracing.md says where their bytes remain");
    }

    private Contents contents(FeedConfig config) {
        requireNonNull(command.mixins().get("corpus"))
                .positionalParameters()
                .get(0)
                .setValue(files);
        return new Contents(config, sentences -> corpus.read(config, sentences, () -> {}));
    }

    private static void confirm(String what) {
        Confirmation.require(
                "This permanently withdraws " + what + ". Continue? [y/N] ",
                answer -> Strings.CI.equalsAny(answer, "y", "yes"),
                "nothing was forgotten");
    }
}
