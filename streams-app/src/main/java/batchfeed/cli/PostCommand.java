package batchfeed.cli;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.corpus.Corpus;
import batchfeed.error.UsageError;
import batchfeed.kafka.Cluster;
import batchfeed.post.FilePost;
import batchfeed.post.Lookout;
import batchfeed.post.Pace;
import batchfeed.post.Post;
import batchfeed.post.Poster;
import batchfeed.post.RejectedPost;
import batchfeed.post.StreamPost;
import batchfeed.protocol.Marker;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(description = "Read corpus files and post their sentences to a feed.", sortOptions = false)
final class PostCommand implements Runnable {
    @Spec
    private CommandSpec command;

    @Option(names = "--config", paramLabel = "FILE", description = "The feed's config. Optional with --dry-run.")
    private @Nullable Path configFile;

    @Option(names = "--end", description = "Tell the trainers after each epoch that it is over.")
    private boolean end;

    @Option(names = "--flush", description = "Close the open windows after each epoch.")
    private boolean flush;

    @Option(names = "--dry-run", description = "Print the sentences as JSON Lines, and post nothing.")
    private boolean dryRun;

    @Option(names = "--resume", description = "Continue where the last post of these files stopped.")
    private boolean resume;

    @Option(names = "--from-rejected", description = "Post the feed's rejected sentences again, in place of files.")
    private boolean fromRejected;

    @Option(
            names = "--ahead",
            paramLabel = "N",
            description = "Wait while the slowest trainer is more than N batches behind.")
    private @Nullable Integer ahead;

    @Mixin(name = "corpus")
    private CorpusOptions input;

    @Mixin
    private ConnectionOptions connection;

    @Override
    public void run() {
        Marker marker = end ? Marker.END : flush ? Marker.FLUSH : null;
        checkCall(marker);
        FeedConfig config = configFile == null ? null : FeedConfig.load(configFile);
        if (dryRun) {
            new DryRun(input.checkedCorpus(config)).run();
        } else if (config == null) {
            throw new UsageError("add --config FILE to name the feed, or --dry-run to see the sentences");
        } else {
            post(config, marker);
        }
    }

    private void checkCall(@Nullable Marker marker) {
        if (dryRun && (resume || fromRejected)) {
            throw new UsageError("--dry-run does not talk to Kafka, so it cannot go with --resume or --from-rejected");
        }
        if (ahead != null && (ahead < 1 || dryRun)) {
            throw new UsageError(
                    dryRun
                            ? "--dry-run does not talk to Kafka, so it cannot go with --ahead"
                            : "--ahead takes a number of batches, 1 or more");
        }
        boolean readsFiles = requireNonNull(command.mixins().get("corpus")).args().stream()
                .anyMatch(argument -> !argument.originalStringValues().isEmpty());
        if (fromRejected && readsFiles) {
            throw new UsageError("--from-rejected takes no files and no options for reading them");
        }
        if (!fromRejected && !input.hasFiles() && (marker == null || dryRun || resume || readsFiles)) {
            throw new UsageError("name a corpus file, or - for standard input");
        }
    }

    private void post(FeedConfig config, @Nullable Marker marker) {
        Corpus corpus = fromRejected ? null : input.checkedCorpus(config);
        if (resume && corpus != null && corpus.isStream()) {
            throw new UsageError("--resume must read the input again, which standard input and pipes do not allow");
        }
        Cluster cluster = connection.connect(config);
        Post post = open(cluster, config, corpus);
        Poster poster = post.poster();
        PostReport report = new PostReport(post, marker);
        poster.watch(new Lookout(cluster, config.topics(), poster.feed(), report::tell));
        try (Pace pace = ahead == null ? null : new Pace(cluster, config.topics(), poster, ahead, report::tell)) {
            if (pace != null) {
                poster.watch(sentence -> pace.awaitTurn());
            }
            report.run();
        }
    }

    private Post open(Cluster cluster, FeedConfig config, @Nullable Corpus corpus) {
        if (corpus == null) {
            return new RejectedPost(cluster, config);
        }
        return corpus.isStream() || corpus.files().isEmpty()
                ? new StreamPost(cluster, config, corpus)
                : new FilePost(cluster, config, corpus, resume);
    }
}
