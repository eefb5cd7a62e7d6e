package batchfeed.cli;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.post.MixChange;
import batchfeed.read.AchievedShares;
import batchfeed.status.StatusReport;
import batchfeed.stream.StageStatus;
import batchfeed.terminal.Terminal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Change the shares of a running feed's pools, or show those asked for and achieved.")
final class MixCommand implements Runnable {
    @Option(names = "--config", paramLabel = "FILE", required = true, description = "The feed.")
    private Path configFile;

    @Parameters(paramLabel = "POOL=SHARE", description = "Such as replay=50%% or general=0. Other pools keep theirs.")
    private List<String> assignments = new ArrayList<>();

    @Mixin
    private ConnectionOptions connection;

    @Override
    public void run() {
        FeedConfig config = FeedConfig.load(configFile);
        Cluster cluster = connection.connect(config);
        MixChange mix = new MixChange(cluster, config);
        if (assignments.isEmpty()) {
            show(mix, AchievedShares.read(cluster, config.topics(), mix.shares().keySet()));
            for (StageStatus.PoolStatus pool : StageStatus.read(cluster, config).pools()) {
                Terminal.OUT.println(Wording.printable(pool.name()) + " holds " + Wording.count(pool.size(), "sentence")
                        + (pool.fallsShort() ? "; " + StatusReport.shortfall(pool.lacksRoom()) : ""));
            }
            return;
        }
        mix.apply(assignments);
        Terminal.OUT.println(mix.shares().entrySet().stream()
                .map(each -> Wording.printable(each.getKey()) + "=" + MixChange.percent(each.getValue()))
                .collect(Collectors.joining(" ")));
        Terminal.tell("these shares apply to what is posted from now on");
    }

    private static void show(MixChange mix, AchievedShares achieved) {
        Map<String, Double> shares = mix.shares();
        int width = Math.max(
                "(fresh)".length(),
                shares.keySet().stream().mapToInt(String::length).max().orElse(0));
        String row = "%-" + width + "s %9s %9s %9s%n";
        Terminal.OUT.printf(row, "pool", "config", "asked", "achieved");
        mix.configured()
                .forEach((pool, configured) -> Terminal.OUT.printf(
                        row,
                        Wording.printable(pool),
                        percent(configured),
                        percent(shares.getOrDefault(pool, configured)),
                        percent(achieved.of(pool))));
        Terminal.OUT.printf(
                row,
                "(fresh)",
                percent(1
                        - mix.configured().values().stream()
                                .mapToDouble(each -> each)
                                .sum()),
                percent(1 - shares.values().stream().mapToDouble(each -> each).sum()),
                percent(1 - shares.keySet().stream().mapToDouble(achieved::of).sum()));
        Terminal.OUT.println("achieved: of the real tokens in the last " + Wording.count(achieved.batches(), "batch"));
    }

    private static String percent(double share) {
        return Double.isNaN(share) ? "-" : String.format(Locale.ROOT, "%.1f%%", 100 * share);
    }
}
