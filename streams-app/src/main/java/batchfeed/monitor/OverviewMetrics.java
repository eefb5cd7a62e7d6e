package batchfeed.monitor;

import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Wording;
import batchfeed.history.Counts;
import batchfeed.history.History;
import batchfeed.status.FeedStatus;
import batchfeed.status.Overview;
import batchfeed.status.Reported;
import batchfeed.stream.StageStatus;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The meters of the whole feed, listed in docs/monitoring.md. Every instance serves the same. */
final class OverviewMetrics {
    private static final int MOST_SOURCES = 50;
    private static final int MOST_LABELS = 200;
    private static final int MOST_TRAINERS = 10;
    private static final int MOST_NUMBERS = 32;
    private static final int MOST_REPORTED_SOURCES = 24;
    private static final int LONGEST_VALUE = 100;
    private static final long RECENT_TOKENS = 1_000_000;

    private final String feed;

    /** A name that has a counter keeps it, so that no count ever moves to or from that of the others. */
    private final Set<String> sources = new HashSet<>();

    private final Set<String> labels = new HashSet<>();

    OverviewMetrics(String feed) {
        this.feed = feed;
    }

    /** Its series come and go with the data, so each scrape has a registry of its own. */
    String scrape(Overview overview) {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try {
            Meters meters = new Meters(registry, Tags.of("feed", feed));
            meters.gauge(
                    "overview.timestamp.seconds",
                    "When the whole feed's figures were read",
                    overview.time().getEpochSecond());
            data(meters, overview.history());
            stages(meters, overview.stages(), overview.history().recent(RECENT_TOKENS));
            if (overview.disk() != null) {
                overview.disk()
                        .byTopic()
                        .forEach((topic, bytes) ->
                                meters.with("topic", topic).gauge("disk.bytes", "On all the brokers", bytes));
            }
            overview.trainers().stream()
                    .sorted(Comparator.comparingLong(each -> requireNonNullElse(each.reportedSecondsAgo(), 0L)))
                    .limit(MOST_TRAINERS)
                    .forEach(trainer -> position(meters.with("trainer", trainer.name()), trainer));
            first(overview.reports(), MOST_TRAINERS)
                    .forEach((trainer, numbers) -> first(numbers, MOST_NUMBERS)
                            .forEach((name, number) ->
                                    reported(meters.with("trainer", trainer).with("name", name), number)));
            return registry.scrape();
        } finally {
            registry.close();
        }
    }

    private void data(Meters meters, History history) {
        Counts.ranked(history.total().sources(), Integer.MAX_VALUE)
                .forEach((source, count) -> meters.with("source", admitted(sources, source, MOST_SOURCES))
                        .count("source.sentences", "Fresh sentences by source", count));
        Counts.ranked(history.total().labels(), Integer.MAX_VALUE)
                .forEach((label, count) -> meters.with("label", admitted(labels, label, MOST_LABELS))
                        .count("labels", "Labels in fresh sentences", count));
        meters.gauge("drift.score", "1 or more raises an alarm", history.driftScore());
        meters.count("drift.alarms", "Drift alarms", history.alarmCount());
        if (!history.alarms().isEmpty()) {
            meters.gauge(
                    "drift.alarm.timestamp.seconds",
                    "When the last drift alarm was raised",
                    history.alarms().get(history.alarms().size() - 1).time() / 1000.0);
        }
    }

    private static void stages(Meters meters, StageStatus stages, Counts recent) {
        meters.gauge("waiting.records", "Partial records that wait in the join", stages.waiting());
        for (StageStatus.PoolStatus pool : stages.pools()) {
            Meters own = meters.with("pool", pool.name());
            own.gauge("mix.asked.ratio", "The share of the real tokens that is asked for", pool.asked());
            own.gauge("mix.achieved.ratio", "The share of the recent real tokens", recent.share(pool.name()));
            own.gauge("mix.falls.short", "1 if a window's last close drew too little", pool.fallsShort() ? 1 : 0);
            own.gauge("pool.sentences", "Sentences in the pool", pool.size());
        }
    }

    private static void position(Meters meters, FeedStatus.Trainer trainer) {
        meters.gauge("trainer.behind.batches", "Batches that the trainer has yet to read", trainer.behind());
        meters.gauge("trainer.lost.batches", "Batches deleted before the trainer read them", trainer.lost());
        meters.gauge("trainer.silent.seconds", "Since it told its position", trainer.reportedSecondsAgo());
    }

    private static void reported(Meters meters, Reported number) {
        String help = "A reported number's mean over the last batches";
        meters.with("rows", "all").gauge("report", help, number.mean());
        meters.with("rows", "fresh").gauge("report", help, number.fresh());
        meters.with("rows", "drawn").gauge("report", help, number.drawn());
        first(number.sources(), MOST_REPORTED_SOURCES)
                .forEach((source, mean) -> meters.with("source", source).gauge("report.by.source", help, mean));
        meters.gauge("report.batch", "The last batch for which the number was reported", number.batch());
        meters.gauge("report.finite", "0 if it was NaN or infinite in the last batches", number.peak() == null ? 0 : 1);
    }

    private static String admitted(Set<String> known, String name, int most) {
        if (known.size() < most) {
            known.add(name);
        }
        return known.contains(name) ? name : Counts.OTHER;
    }

    private static <V> Map<String, V> first(Map<String, V> all, int most) {
        return all.entrySet().stream().limit(most).collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private record Meters(PrometheusMeterRegistry registry, Tags tags) {
        Meters with(String label, String usersText) {
            return new Meters(registry, tags.and(label, Wording.printable(Wording.shorten(usersText, LONGEST_VALUE))));
        }

        void gauge(String name, String help, @Nullable Number value) {
            if (value != null) {
                Gauge.builder("batchfeed." + name, () -> value)
                        .description(help)
                        .tags(tags)
                        .register(registry);
            }
        }

        void count(String name, String help, long count) {
            Counter.builder("batchfeed." + name)
                    .description(help)
                    .tags(tags)
                    .register(registry)
                    .increment((double) count);
        }
    }
}
