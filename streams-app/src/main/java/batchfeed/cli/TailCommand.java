package batchfeed.cli;

import static java.util.concurrent.CompletableFuture.delayedExecutor;

import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import batchfeed.read.FeedReader;
import batchfeed.record.Batch;
import batchfeed.record.Rejected;
import batchfeed.report.HumanReport;
import batchfeed.report.JsonReport;
import batchfeed.report.Report;
import batchfeed.task.Task;
import batchfeed.terminal.StopSignal;
import batchfeed.terminal.Terminal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Show the feed's batches, or its rejected records, from the beginning.")
final class TailCommand implements Runnable {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final int GRACE_SECONDS = 3;

    @Option(names = "--config", paramLabel = "FILE", required = true, description = "The feed.")
    private Path configFile;

    @Option(names = "--json", description = "Print each as a line of JSON.")
    private boolean json;

    @Option(names = "--rejected", description = "Show the rejected records instead.")
    private boolean rejected;

    @Option(names = "--from", paramLabel = "N", description = "Start at the batch of this number.")
    private long from;

    @Option(names = "--until-end", description = "Stop at the first end marker.")
    private boolean untilEnd;

    @Option(names = "--until-idle", description = "Stop after what is there now.")
    private boolean untilIdle;

    @Option(names = "--show", paramLabel = "N", description = "How many batches to draw. Default: 1.")
    private int show = 1;

    @Mixin
    private ConnectionOptions connection;

    @Override
    public void run() {
        if (untilEnd && untilIdle) {
            throw new UsageError("give --until-end or --until-idle, not both");
        }
        if (from < 0 || (from > 0 && rejected)) {
            throw new UsageError("--from takes the number of a batch, so it cannot be negative or go with --rejected");
        }
        FeedReader.Until until =
                untilEnd ? FeedReader.Until.END : untilIdle ? FeedReader.Until.IDLE : FeedReader.Until.FOREVER;
        FeedConfig config = FeedConfig.load(configFile);
        Cluster cluster = connection.connect(config);
        CompletableFuture<Void> stop = StopSignal.listen();
        Report report =
                json ? new JsonReport(Terminal.OUT, true) : rejected ? new RejectList() : drawing(cluster, config);
        try (FeedReader reader = rejected
                ? FeedReader.rejected(cluster, config, until, Terminal::tell)
                : FeedReader.batches(cluster, config, from, until, Terminal::tell)) {
            copy(reader, report, stop::isDone);
        }
        if (!json && !rejected && !Terminal.outputClosed()) {
            try (FeedReader rejects = FeedReader.rejected(cluster, config, FeedReader.Until.IDLE, Terminal::tell)) {
                // Ctrl-C is the usual way to reach the summary, so the rejections get a moment even then.
                copy(
                        rejects,
                        report,
                        stop.thenRunAsync(() -> {}, delayedExecutor(GRACE_SECONDS, TimeUnit.SECONDS))::isDone);
                if (!rejects.finished()) {
                    Terminal.tell("stopped before all rejected records were counted");
                }
            }
        }
        report.finish();
    }

    private Report drawing(Cluster cluster, FeedConfig config) {
        Task task = Task.load(config);
        FeedDescription feed = FeedDescription.read(cluster, config);
        boolean sameIds = task.encoding().equals(feed.encoding())
                && Collections.indexOfSubList(task.labels(), feed.labels()) == 0;
        return new HumanReport(Terminal.OUT, task.layout(), show, true)
                .spellingOnly(fingerprint -> sameIds && fingerprint.equals(feed.fingerprint()));
    }

    static void copy(FeedReader reader, Report report, BooleanSupplier stop) {
        while (!reader.finished() && !stop.getAsBoolean() && !Terminal.outputClosed()) {
            FeedReader.Item item = reader.next(POLL);
            if (item instanceof FeedReader.BatchItem batch) {
                report.batch(batch.numbered().number(), batch.numbered().batch());
            } else if (item instanceof FeedReader.RejectedItem reject) {
                report.rejected(reject.rejected());
            } else if (item instanceof FeedReader.EndItem end) {
                report.end(end.count());
            }
        }
    }

    private static final class RejectList implements Report {
        private long count;

        @Override
        public void batch(long number, Batch batch) {
            throw new IllegalStateException("the rejected topic holds no batches");
        }

        @Override
        public void rejected(Rejected rejected) {
            count++;
            Terminal.OUT.println(HumanReport.describe(rejected));
        }

        @Override
        public void finish() {
            Terminal.OUT.println(Wording.count(count, "rejected record"));
        }
    }
}
