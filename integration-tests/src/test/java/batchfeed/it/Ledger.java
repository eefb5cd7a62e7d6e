package batchfeed.it;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * What must become of each posted record, worked out from the inputs alone. With stages it joins halves and groups
 * duplicates, and accepts either order between partitions.
 */
final class Ledger {
    /** @param input null for the sentences topic */
    record Origin(String input, int partition, long offset) {}

    /** @param epoch the ends before it in its own partition */
    record Posted(Origin origin, long epoch, String id, String text, String label, String source) {}

    private static final String DUPLICATE = "rejected as duplicate";
    private static final Pattern NOT_A_WORD = Pattern.compile("\\W+");

    /**
     * @param outcome a row or a rejection, in words
     * @param positions the records that may give it its position, with the ends that may come before each
     * @param twins the key of those that it may be a duplicate of, or null
     */
    private record Due(String outcome, Map<Origin, Long> positions, String twins) {}

    private final boolean staged;
    private final Function<Posted, String> rowOf;
    private final Consumer<String> violation;
    private final Map<Origin, Due> due = new HashMap<>();
    private final Map<String, Posted> halves = new HashMap<>();
    private final Set<String> halvesTaken = new HashSet<>();
    private final Fingerprints batchedTwins = new Fingerprints();
    private final Set<String> twinsOnlyRejected = new HashSet<>();
    private final Fingerprints offered = new Fingerprints();
    private final Set<String> drawnEarly = new HashSet<>();
    private final Map<String, Long> counts = new TreeMap<>();

    Ledger(boolean staged, Function<Posted, String> rowOf, Consumer<String> violation) {
        this.staged = staged;
        this.rowOf = rowOf;
        this.violation = violation;
    }

    void expectRejection(Origin origin, long epoch, String code) {
        due.put(origin, new Due("rejected as " + code, Map.of(origin, epoch), null));
    }

    void expect(Posted record) {
        Map<Origin, Long> positions = new HashMap<>(Map.of(record.origin(), endsBefore(record)));
        Posted whole = record;
        if (record.text() == null || record.label() == null) {
            Posted other = halves.remove(record.id());
            if (other == null) {
                halves.put(record.id(), record);
                return;
            }
            if (!halvesTaken.remove(other.id())) {
                positions.put(other.origin(), endsBefore(other));
            }
            // Labels come from an input, whose epoch is 0. The traffic repeats no text for which it matters who is
            // later.
            Posted text = record.text() == null ? other : record;
            whole = new Posted(
                    text.origin(),
                    0,
                    text.id(),
                    text.text(),
                    (record.text() == null ? record : other).label(),
                    text.source());
            count("joined");
        }
        if (staged && StagedTraffic.POOL.equals(whole.source())) {
            offer(pooled(StagedTraffic.POOL, whole.origin(), rowOf.apply(whole)));
            count("pooled");
            return;
        }
        Due expected = staged
                        && StagedTraffic.HELD_OUT.contains(NOT_A_WORD
                                .matcher(whole.text().toLowerCase(Locale.ROOT))
                                .replaceAll(" ")
                                .strip())
                ? new Due("rejected as held-out", positions, null)
                : new Due(
                        rowOf.apply(whole),
                        positions,
                        staged ? whole.epoch() + " " + whole.label() + " " + whole.text() : null);
        positions.keySet().forEach(origin -> due.put(origin, expected));
    }

    /** The feed has taken every half that waits, so none of them can give a sentence its position any more. */
    void halvesAreTaken() {
        halvesTaken.addAll(halves.keySet());
    }

    /** A fresh row or a rejection, and the ends that came before it. */
    void settle(Origin origin, String outcome, long ends) {
        Due expected = due.get(origin);
        if (expected == null) {
            violation.accept(origin + " is repeated, or was never committed: " + outcome);
            return;
        }
        expected.positions().keySet().forEach(due::remove);
        boolean duplicate = expected.twins() != null && outcome.equals(DUPLICATE);
        if (!duplicate && !expected.outcome().equals(outcome)) {
            violation.accept(origin + " should be " + expected.outcome() + ", not " + outcome);
        } else if (ends > expected.positions().get(origin)) {
            violation.accept(origin + " was posted before end " + ends + " and comes after it");
        } else if (duplicate) {
            if (!batchedTwins.contains(expected.twins())) {
                twinsOnlyRejected.add(expected.twins());
            }
        } else if (expected.twins() != null) {
            if (!batchedTwins.add(expected.twins())) {
                violation.accept(origin + " is a duplicate, and was batched: " + outcome);
            }
            twinsOnlyRejected.remove(expected.twins());
            offer(pooled("replay", origin, outcome));
        }
        count(outcome.startsWith("rejected") ? outcome : "fresh");
    }

    /** Partitions are read in any order, so a drawn row may be seen before it is known to be in its pool. */
    void drawn(Origin origin, String source, String row) {
        String pool = StagedTraffic.POOL.equals(source) ? source : "replay";
        if (!offered.contains(pooled(pool, origin, row))) {
            drawnEarly.add(pooled(pool, origin, row));
        }
        count("drawn from " + pool);
    }

    boolean isDue(Origin origin) {
        return due.containsKey(origin);
    }

    /** The records whose row or rejection has yet to be seen. */
    int due() {
        return due.size();
    }

    /** What can be told only when all has been read. */
    void checkWhole() {
        drawnEarly.forEach(row -> violation.accept("a row was drawn that its pool was never offered: " + row));
        twinsOnlyRejected.forEach(
                twins -> violation.accept("every one of these was rejected as a duplicate: " + twins));
    }

    String unsettled() {
        return due.size() + " sentences never arrived, such as "
                + due.keySet().stream().limit(5).toList();
    }

    long waiting() {
        return halves.size();
    }

    Map<String, Long> counts() {
        return counts;
    }

    private void offer(String pooled) {
        offered.add(pooled);
        drawnEarly.remove(pooled);
    }

    private void count(String what) {
        counts.merge(what, 1L, Long::sum);
    }

    /** An input carries no markers. */
    private static long endsBefore(Posted record) {
        return record.origin().input() == null ? record.epoch() : Long.MAX_VALUE;
    }

    private static String pooled(String pool, Origin origin, String row) {
        return pool + " " + origin + " " + row;
    }
}
