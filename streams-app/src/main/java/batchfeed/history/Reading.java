package batchfeed.history;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One number that a trainer reported, over one batch or a run of them.
 *
 * @param peakBatch where it was highest, or else not finite
 * @param peak null if it was not finite there
 * @param fresh over the fresh rows; a number for a whole batch counts here only if all its rows are fresh
 * @param sources likewise, by source
 */
public record Reading(
        long firstBatch,
        long lastBatch,
        long peakBatch,
        @Nullable Double peak,
        Mean all,
        Mean fresh,
        Mean drawn,
        Map<String, Mean> sources) {

    public record Mean(double sum, double weight) {
        static final Mean NONE = new Mean(0, 0);

        /** Null if no row counts. */
        public @Nullable Double value() {
            return weight > 0 && Double.isFinite(sum / weight) ? sum / weight : null;
        }

        Mean plus(Mean other) {
            return new Mean(sum + other.sum, weight + other.weight);
        }
    }

    Reading plus(Reading other) {
        Reading higher = peak == null || (other.peak != null && peak >= other.peak) ? this : other;
        Map<String, Mean> both = new HashMap<>(sources);
        other.sources.forEach((source, mean) -> both.merge(source, mean, Mean::plus));
        return new Reading(
                Math.min(firstBatch, other.firstBatch),
                Math.max(lastBatch, other.lastBatch),
                higher.peakBatch,
                higher.peak,
                all.plus(other.all),
                fresh.plus(other.fresh),
                drawn.plus(other.drawn),
                new TreeMap<>(both));
    }
}
