package batchfeed.report;

import batchfeed.error.Wording;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The runs of a row's own tokens that it learns after a prompt, which lie past the edge of the terminal. */
final class LearnedRuns {
    private static final int RUNS_SHOWN = 4;

    private LearnedRuns() {}

    /** A line for each run; none unless the labels are some of the ids, as a causal language model's are. */
    static List<String> lines(List<SpelledRow.Line> table, int width) {
        List<@Nullable String> ids = cells(table, "input_ids");
        List<@Nullable String> labels = cells(table, "labels");
        boolean areSomeIds = ids.size() == labels.size()
                && labels.stream().skip(1).anyMatch(label -> label == null)
                && IntStream.range(0, ids.size())
                        .allMatch(place -> labels.get(place) == null
                                || String.valueOf(labels.get(place)).equals(ids.get(place)));
        List<String> runs = new ArrayList<>();
        for (int end = 0, start = 0; areSomeIds && end <= labels.size(); end++) {
            if (end == labels.size() || labels.get(end) == null) {
                if (end > start) {
                    String heading = "    learned     " + start + " to " + (end - 1) + ": ";
                    runs.add(heading + ends(String.join(" ", labels.subList(start, end)), width - heading.length()));
                }
                start = end + 1;
            }
        }
        if (runs.size() > RUNS_SHOWN + 1) {
            String more = "    learned     and " + Wording.count(runs.size() - RUNS_SHOWN, "more run");
            runs.subList(RUNS_SHOWN, runs.size()).clear();
            runs.add(more);
        }
        return runs;
    }

    /** Both ends, since the last tokens show whether the model learns to stop. */
    private static String ends(String tokens, int width) {
        String text = Wording.printable(tokens);
        int half = width / 2 - 2;
        if (text.codePointCount(0, text.length()) <= width) {
            return text;
        }
        return text.substring(0, text.offsetByCodePoints(0, half)) + " … "
                + text.substring(text.offsetByCodePoints(text.length(), -half));
    }

    private static List<@Nullable String> cells(List<SpelledRow.Line> table, String tensor) {
        return table.stream()
                .filter(line -> line.tensor().equals(tensor))
                .findFirst()
                .map(SpelledRow.Line::cells)
                .orElse(List.of());
    }
}
