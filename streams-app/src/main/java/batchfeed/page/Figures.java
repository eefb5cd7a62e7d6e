package batchfeed.page;

import batchfeed.history.Alarm;
import batchfeed.history.Counts;
import batchfeed.history.History;
import batchfeed.history.Period;
import batchfeed.history.Reading;
import batchfeed.history.Reports;
import batchfeed.status.FeedStatus;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The numbers that the page plots. Anyone who reaches the port may see them, so each is picked by name, and users' text
 * (sources, labels, an alarm's tokens) goes along only if {@code texts} is true.
 */
final class Figures {
    record Past(
            Total total,
            Map<String, Long> labels,
            Map<String, Long> sources,
            Map<Integer, Long> lengths,
            List<Span> periods,
            double drift,
            List<Raised> alarms,
            long alarmCount) {}

    record Total(
            long batches,
            long sentences,
            long drawn,
            long pooled,
            long truncated,
            long realTokens,
            long padding,
            Map<String, Long> rejected,
            Map<String, Long> tokensByPool) {}

    record Span(
            long start,
            long end,
            long firstBatch,
            long nextBatch,
            Total counts,
            Map<String, Double> asked,
            float drift) {}

    record Raised(long batch, long time, @Nullable String what) {}

    /** @param peak null where the number was not finite */
    record Point(
            long first,
            long last,
            long peakBatch,
            @Nullable Double peak,
            @Nullable Double all,
            @Nullable Double fresh,
            @Nullable Double drawn,
            Map<String, @Nullable Double> sources) {}

    private Figures() {}

    static JsonNode of(FeedStatus status) {
        ObjectNode all = (ObjectNode) status.toJson();
        all.path("trainers")
                .forEach(trainer ->
                        ((ObjectNode) trainer).retain("name", "next_batch", "behind", "lost", "reported_seconds_ago"));
        return all.retain(
                "copies",
                "lag",
                "open_windows",
                "batches",
                "oldest_batch",
                "rejected",
                "trainers",
                "waiting",
                "mix",
                "disk",
                "problems");
    }

    static Past of(History history, boolean texts) {
        Counts total = history.total();
        return new Past(
                total(total),
                texts ? total.labels() : Map.of(),
                texts ? total.sources() : Map.of(),
                total.lengths(),
                history.periods().stream().map(Figures::span).toList(),
                history.driftScore(),
                history.alarms().stream().map(alarm -> raised(alarm, texts)).toList(),
                history.alarmCount());
    }

    /** By trainer, and then by the number's name. */
    static Map<String, Map<String, List<Point>>> of(Map<String, Reports> reports, boolean texts) {
        return mapped(
                reports,
                trainer -> mapped(
                        trainer.curves(),
                        curve -> curve.stream().map(each -> point(each, texts)).toList()));
    }

    private static Total total(Counts counts) {
        return new Total(
                counts.batches(),
                counts.sentences(),
                counts.drawn(),
                counts.pooled(),
                counts.truncated(),
                counts.realTokens(),
                counts.padding(),
                counts.rejected(),
                counts.tokensByPool());
    }

    private static Span span(Period period) {
        return new Span(
                period.start(),
                period.end(),
                period.firstBatch(),
                period.nextBatch(),
                total(period.counts()),
                period.asked(),
                (float) period.drift());
    }

    private static Raised raised(Alarm alarm, boolean texts) {
        return new Raised(alarm.batch(), alarm.time(), texts ? alarm.what() : null);
    }

    private static Point point(Reading reading, boolean texts) {
        Map<String, @Nullable Double> sources = new TreeMap<>();
        if (texts) {
            reading.sources().forEach((name, mean) -> sources.put(name, mean.value()));
        }
        return new Point(
                reading.firstBatch(),
                reading.lastBatch(),
                reading.peakBatch(),
                reading.peak(),
                reading.all().value(),
                reading.fresh().value(),
                reading.drawn().value(),
                sources);
    }

    private static <A, B> Map<String, B> mapped(Map<String, A> values, Function<A, B> change) {
        Map<String, B> changed = new TreeMap<>();
        values.forEach((name, value) -> changed.put(name, change.apply(value)));
        return changed;
    }
}
