package batchfeed.status;

import batchfeed.history.Reading;
import batchfeed.history.Reports;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One number that a trainer reports, over its last {@link #BATCHES} batches. A mean is null where no row counts.
 *
 * @param batch the last for which it was reported
 * @param peak its highest mean of one batch; null if it was not finite there
 */
public record Reported(
        long batch,
        @Nullable Double mean,
        @Nullable Double fresh,
        @Nullable Double drawn,
        Map<String, Double> sources,
        @Nullable Double peak,
        long peakBatch) {
    private static final int BATCHES = 50;

    /** By the number's name. */
    static Map<String, Reported> of(@Nullable Reports reports) {
        Map<String, Reported> latest = new TreeMap<>();
        if (reports != null) {
            reports.latest(BATCHES).forEach((name, reading) -> latest.put(name, of(reading)));
        }
        return latest;
    }

    private static Reported of(Reading reading) {
        Map<String, Double> sources = new TreeMap<>();
        reading.sources().forEach((source, mean) -> sources.compute(source, (unused, none) -> mean.value()));
        return new Reported(
                reading.lastBatch(),
                reading.all().value(),
                reading.fresh().value(),
                reading.drawn().value(),
                sources,
                reading.peak(),
                reading.peakBatch());
    }
}
