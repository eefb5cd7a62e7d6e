package batchfeed.monitor;

import batchfeed.record.Reason;
import batchfeed.stream.FeedStats;
import batchfeed.stream.RunningFeed;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/** The meters of this instance, and after them those of the whole feed, listed in docs/monitoring.md. */
final class FeedMetrics {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final FeedStats stats;
    private final OverviewReader overview;
    private final OverviewMetrics wholeFeed;

    FeedMetrics(RunningFeed feed, String name, String backend) {
        stats = feed.stats();
        overview = new OverviewReader(feed.cluster(), feed.config());
        wholeFeed = new OverviewMetrics(name);
        registry.config().commonTags("feed", name);
        count("sentences", "Sentences put into batches", FeedStats::sentences);
        count("batches", "Batches built", FeedStats::batches);
        count("truncated", "Rows that lost tokens to max-length", FeedStats::truncated);
        count("real.tokens", "Tokens in batches, without padding", FeedStats::realTokens);
        count("padding.tokens", "Padding positions in batches", FeedStats::padding);
        for (Reason reason : Reason.values()) {
            count("rejected", "Records rejected", all -> all.rejected(reason), "reason", reason.code());
        }
        gauge("window.age.seconds", "Age of the oldest open window", stats::windowAge);
        gauge("lag.records", "Records of this instance's sentence partitions not yet fetched", feed::lag);
        gauge("ready", "1 while the feed is working", () -> feed.isReady() ? 1 : 0);
        gauge("backend", "Where ND4J computes", () -> 1, "backend", backend);
        new JvmMemoryMetrics().bindTo(registry);
    }

    /** A feed's name needs no escaping. */
    static String ofUnstarted(String name) {
        return "# HELP batchfeed_ready 1 while the feed is working\n# TYPE batchfeed_ready gauge\nbatchfeed_ready{feed=\""
                + name + "\"} 0.0\n";
    }

    String scrape() {
        String shared = overview.newest().map(wholeFeed::scrape).orElse("");
        return registry.scrape() + shared;
    }

    private void count(String name, String help, ToDoubleFunction<FeedStats> value, String... tags) {
        FunctionCounter.builder("batchfeed." + name, stats, value)
                .description(help)
                .tags(tags)
                .register(registry);
    }

    private void gauge(String name, String help, Supplier<Number> value, String... tags) {
        Gauge.builder("batchfeed." + name, value).description(help).tags(tags).register(registry);
    }
}
