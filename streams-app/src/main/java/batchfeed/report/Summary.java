package batchfeed.report;

import batchfeed.error.Wording;
import batchfeed.record.Batch;
import batchfeed.record.Rejected;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Totals over batches and rejects, in memory that does not grow with their number. */
final class Summary {
    private final NavigableMap<Integer, Long> rowsByLength = new TreeMap<>();
    private final Map<String, Long> rejectsByCode = new TreeMap<>();
    private final boolean packed;
    private final boolean sided;
    private long batches;
    private long sentences;
    private long rows;
    private long real;
    private long padding;
    private long truncated;

    Summary(boolean packed, boolean sided) {
        this.sided = sided;
        this.packed = packed;
    }

    static String percent(long part, long whole) {
        return String.format(Locale.ROOT, "%.1f%%", whole == 0 ? 0 : 100.0 * part / whole);
    }

    void add(Batch batch) {
        batches++;
        sentences += batch.sentences();
        rows += batch.rows();
        real += batch.realTokens();
        padding += batch.padding();
        truncated += batch.truncated();
        for (int length : batch.lengths()) {
            rowsByLength.merge(length, 1L, Long::sum);
        }
    }

    void add(Rejected rejected) {
        rejectsByCode.merge(Wording.printable(rejected.code()), 1L, Long::sum);
    }

    List<String> lines() {
        List<String> lines = new ArrayList<>();
        lines.add(Wording.count(sentences, "sentence")
                + (rows == sentences ? "" : " as " + Wording.count(rows, packed ? "part" : "row")) + " in "
                + Wording.count(batches, "batch"));
        if (rows > 0) {
            lines.add("  lengths    shortest " + rowsByLength.firstKey() + ", median " + quantile(0.5) + ", 99% within "
                    + quantile(0.99) + ", longest " + rowsByLength.lastKey());
            // The lengths of sentences with several rows do not tell how an unsorted batch would be padded.
            lines.addAll(packed ? packingLines() : paddingLines().subList(0, sided ? 1 : 2));
            lines.add("  truncated  " + Wording.number(truncated));
        }
        long rejects =
                rejectsByCode.values().stream().mapToLong(Long::longValue).sum();
        String codes = rejectsByCode.entrySet().stream()
                .map(code -> code.getKey() + " " + Wording.number(code.getValue()))
                .collect(Collectors.joining(", "));
        lines.add("  rejected   " + Wording.number(rejects) + (rejects == 0 ? "" : " (" + codes + ")"));
        return lines;
    }

    private List<String> packingLines() {
        return List.of("  tokens     " + Wording.number(real) + ", about "
                + Wording.number(Math.round((double) real / batches)) + " a batch, and no padding");
    }

    private List<String> paddingLines() {
        long size = Math.round((double) rows / batches);
        return List.of(
                "  tokens     " + Wording.number(real) + " real (" + percent(real, real + padding) + "), "
                        + Wording.number(padding) + " padding",
                "  unsorted   shuffled batches of " + Wording.count(size, "row") + " would be about "
                        + percent(real, Math.round(rows * expectedLongest(size))) + " real");
    }

    private int quantile(double share) {
        long seen = 0;
        for (Map.Entry<Integer, Long> length : rowsByLength.entrySet()) {
            seen += length.getValue();
            if (seen >= share * rows) {
                return length.getKey();
            }
        }
        return rowsByLength.lastKey();
    }

    /** The mean width of a batch of rows drawn at random, none twice. */
    private double expectedLongest(long size) {
        double expected = 0;
        double allShorter = 0;
        long seen = 0;
        for (Map.Entry<Integer, Long> length : rowsByLength.entrySet()) {
            seen += length.getValue();
            double allWithin = 1;
            for (long drawn = 0; drawn < size && allWithin > 0; drawn++) {
                allWithin *= (double) (seen - drawn) / (rows - drawn);
            }
            expected += length.getKey() * (allWithin - allShorter);
            allShorter = allWithin;
        }
        return expected;
    }
}
