package batchfeed.history;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What one trainer has reported, on all its ranks. A run that goes back to a checkpoint replaces what came after that.
 *
 * @param curves by the number's name; each in the order of its batches, and never empty
 * @param began when its last run did, in Unix seconds
 */
public record Reports(Map<String, List<Reading>> curves, double began) {
    static final int MOST_READINGS = 600;

    /** By trainer. */
    public static Map<String, Reports> of(Collection<RankReport> ranks) {
        Map<String, List<RankReport>> byTrainer = new TreeMap<>();
        for (RankReport rank : ranks) {
            trainerOf(rank, ranks)
                    .ifPresent(name -> byTrainer
                            .computeIfAbsent(name, unused -> new ArrayList<>())
                            .add(rank));
        }
        Map<String, Reports> reports = new TreeMap<>();
        byTrainer.forEach((name, own) -> reports.put(name, merge(own)));
        return reports;
    }

    /** Each number over the last batches for which it was reported. */
    public Map<String, Reading> latest(int batches) {
        Map<String, Reading> latest = new TreeMap<>();
        curves.forEach((name, curve) -> {
            Reading sum = curve.get(curve.size() - 1);
            for (int i = curve.size() - 2;
                    i >= 0 && sum.lastBatch() - curve.get(i).firstBatch() < batches;
                    i--) {
                sum = curve.get(i).plus(sum);
            }
            latest.put(name, sum);
        });
        return latest;
    }

    private static Optional<String> trainerOf(RankReport rank, Collection<RankReport> all) {
        return Optional.ofNullable(rank.trainer())
                .or(() -> all.stream()
                        .filter(other -> other.rank() == 0 && other.mayShareARunWith(rank))
                        .min(Comparator.comparingDouble(other -> Math.abs(other.began() - rank.began())))
                        .map(RankReport::trainer));
    }

    private static Reports merge(List<RankReport> ranks) {
        Map<String, List<Reading>> curves = new TreeMap<>();
        for (RankReport rank : ranks) {
            long replacedFrom = ranks.stream()
                    .filter(later -> later.began() > rank.began() && !later.mayShareARunWith(rank))
                    .mapToLong(RankReport::from)
                    .reduce(Long.MAX_VALUE, Math::min);
            rank.curves()
                    .forEach((name, curve) -> curve.stream()
                            .filter(reading -> reading.lastBatch() < replacedFrom)
                            .forEach(reading -> curves.computeIfAbsent(name, unused -> new ArrayList<>())
                                    .add(reading)));
        }
        curves.replaceAll((name, curve) -> thinned(curve));
        return new Reports(
                curves, ranks.stream().mapToDouble(RankReport::began).max().orElseThrow());
    }

    /** Merges the readings that overlap, as those of several ranks do, and then neighbours while there are too many. */
    private static List<Reading> thinned(List<Reading> readings) {
        readings.sort(Comparator.comparingLong(Reading::firstBatch));
        List<Reading> curve = readings;
        for (long span = 0; span == 0 || (span > 0 && curve.size() > MOST_READINGS); span = 2 * span + 1) {
            List<Reading> fewer = new ArrayList<>();
            for (Reading next : curve) {
                Reading last = fewer.isEmpty() ? null : fewer.get(fewer.size() - 1);
                if (last != null
                        && (next.firstBatch() <= last.lastBatch() || next.lastBatch() - last.firstBatch() <= span)) {
                    fewer.set(fewer.size() - 1, last.plus(next));
                } else {
                    fewer.add(next);
                }
            }
            curve = fewer;
        }
        return curve;
    }
}
