package batchfeed.cli;

import batchfeed.batching.Pipeline;
import batchfeed.batching.Rehearsal;
import batchfeed.batching.Sink;
import batchfeed.config.FeedConfig;
import batchfeed.record.Batch;
import batchfeed.record.Rejected;
import batchfeed.report.HumanReport;
import batchfeed.report.JsonReport;
import batchfeed.report.Report;
import batchfeed.terminal.StopSignal;
import batchfeed.terminal.Terminal;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Show the batches that the feed would make of these files, without Kafka.")
final class PreviewCommand implements Runnable {
    @Mixin
    private CorpusOptions corpus;

    @Option(names = "--config", paramLabel = "FILE", required = true, description = "The feed.")
    private Path configFile;

    @Option(names = "--json", description = "Print every batch and rejection as a line of JSON.")
    private boolean json;

    @Option(names = "--show", paramLabel = "N", description = "How many batches to draw. Default: 1.")
    private int show = 1;

    private long number;

    @Override
    public void run() {
        FeedConfig config = FeedConfig.load(configFile);
        Pipeline pipeline = Pipeline.load(config);
        Report report = json
                ? new JsonReport(Terminal.OUT, false)
                : new HumanReport(Terminal.OUT, pipeline.task().layout(), show, false);

        Sink sink = new Sink() {
            @Override
            public void batch(Batch batch) {
                report.batch(number++, batch);
                exitIfNobodyReads();
            }

            @Override
            public void closed(long nanoseconds) {
                exitIfNobodyReads();
            }

            @Override
            public void rejected(Rejected rejected) {
                report.rejected(rejected);
            }
        };
        Rehearsal feed = new Rehearsal(pipeline, sink);
        corpus.read(config, feed::post, feed::endEpoch);
        feed.finish();
        pipeline.backend();
        report.finish();
        if (!json) {
            feed.summary().forEach(Terminal.OUT::println);
        }
    }

    private static void exitIfNobodyReads() {
        if (Terminal.outputClosed()) {
            StopSignal.exit(0);
        }
    }
}
