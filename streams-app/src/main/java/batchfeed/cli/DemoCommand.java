package batchfeed.cli;

import static java.util.Objects.requireNonNull;

import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.local.LocalStack;
import batchfeed.monitor.MonitorServer;
import batchfeed.read.FeedReader;
import batchfeed.report.HumanReport;
import batchfeed.report.Report;
import batchfeed.stream.RunningFeed;
import batchfeed.terminal.StopSignal;
import batchfeed.terminal.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Start Kafka and a feed, post a sample, and show the batches that come out. Needs no network.")
final class DemoCommand implements Runnable {
    private static final List<String> FILES = List.of("feed.yaml", "tokenizer.json", "sentences.tsv");

    @Option(names = "--stay", description = "Then keep a small live stream running, for the page, until Ctrl-C.")
    private boolean stay;

    @Override
    public void run() {
        CompletableFuture<Void> stop = StopSignal.listen();
        TemporaryFolder.use("batchfeed-demo", folder -> {
            for (String name : FILES) {
                try (InputStream file = DemoCommand.class.getResourceAsStream("/batchfeed/demo/" + name)) {
                    Files.copy(requireNonNull(file), folder.resolve(name));
                }
            }
            show(folder, stop);
        });
    }

    private void show(Path folder, CompletableFuture<Void> stop) throws IOException {
        Path configFile = folder.resolve("feed.yaml");
        if (stay) {
            Files.writeString(configFile, DemoTraffic.SETTINGS, StandardOpenOption.APPEND);
        }
        FeedConfig config = FeedConfig.load(configFile);
        Terminal.tell("starting a Kafka broker, a schema registry and a feed");
        Pipeline pipeline = Pipeline.load(config);
        try (LocalStack stack = LocalStack.start(folder.resolve("data"), 0, 0)) {
            Cluster cluster = new Cluster(stack.bootstrap(), stack.registryUrl(), config);
            try (MonitorServer monitor = new MonitorServer(config.metrics().host(), 0);
                    RunningFeed feed = RunningFeed.start(pipeline, cluster, false, stack.stateFolder())) {
                monitor.watch(feed, pipeline, cluster);
                int posted = Main.execute(
                        "post",
                        folder.resolve("sentences.tsv").toString(),
                        "--end",
                        "--config",
                        configFile.toString(),
                        "--bootstrap",
                        stack.bootstrap(),
                        "--registry",
                        stack.registryUrl());
                if (posted != 0) {
                    throw new Failure("the demo could not post its sample");
                }
                Report report = new HumanReport(Terminal.OUT, pipeline.task().layout(), 1, true);
                try (FeedReader reader = FeedReader.batches(cluster, config, FeedReader.Until.END, Terminal::tell)) {
                    TailCommand.copy(
                            reader,
                            report,
                            () -> stop.isDone() || feed.failure().isDone());
                }
                checkRunning(feed);
                try (FeedReader rejects = FeedReader.rejected(cluster, config, FeedReader.Until.IDLE, Terminal::tell)) {
                    TailCommand.copy(rejects, report, stop::isDone);
                }
                report.finish();
                Terminal.OUT.println("\nThe page is at " + monitor.url() + "/"
                        + (stay ? " until you press Ctrl-C." : " while the demo runs; 'demo --stay' keeps it up."));
                if (stay) {
                    Terminal.OUT.println("A trainer can read the stream with Feed(\"" + config.name()
                            + "\", bootstrap=\"" + stack.bootstrap() + "\", registry=\"" + stack.registryUrl()
                            + "\").");
                }
                Terminal.OUT.flush();
                if (stay) {
                    new DemoTraffic(folder.resolve("sentences.tsv"))
                            .post(cluster, config, CompletableFuture.anyOf(stop, feed.failure()));
                    checkRunning(feed);
                }
            }
        }
    }

    private static void checkRunning(RunningFeed feed) {
        if (feed.failure().isDone()) {
            throw new CompletionException(feed.failure().join());
        }
    }
}
