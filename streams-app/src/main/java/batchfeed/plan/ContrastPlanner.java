package batchfeed.plan;

import batchfeed.task.EmbeddingTask;
import batchfeed.task.Row;
import batchfeed.task.Side;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * For losses in which the texts of a batch are each other's negatives. Each row in turn goes into the first open batch
 * that has as many columns and none of its texts. A batch closes when the budget refuses it a row.
 *
 * <p>A text that many rows share keeps many batches open. So each text remembers how far they all hold it, and the
 * search from there is bounded, which keeps the time about linear.
 */
final class ContrastPlanner implements Planner {
    private static final int MOST_TRIED = 64;

    private record Open(Budget.Load load, Set<Long> texts) {}

    private final Budget budget;
    private final boolean descending;

    ContrastPlanner(Budget budget, boolean descending) {
        this.budget = budget;
        this.descending = descending;
    }

    @Override
    public List<Group> plan(List<Row> carried, List<Row> rows) {
        List<Budget.Load> loads = new ArrayList<>();
        Map<Integer, Shelf> byColumns = new HashMap<>();
        for (List<Row> run : List.of(carried, SortingPlanner.sorted(rows, descending))) {
            for (Row row : run) {
                byColumns
                        .computeIfAbsent(row.example().column(Side.ROWS).size(), columns -> new Shelf(loads))
                        .place(row);
            }
        }
        return loads.stream().map(Budget.Load::group).toList();
    }

    @Override
    public boolean admits(Row row) {
        return budget.admits(row);
    }

    /** The open batches that have one number of columns, by their place among all. */
    private final class Shelf {
        private final List<Budget.Load> all;
        private final NavigableMap<Integer, Open> open = new TreeMap<>();
        private final Map<Long, Integer> heldUpTo = new HashMap<>();

        Shelf(List<Budget.Load> all) {
            this.all = all;
        }

        void place(Row row) {
            List<Long> texts = Arrays.stream(row.example().column(EmbeddingTask.TEXTS))
                    .boxed()
                    .toList();
            Map.Entry<Integer, Open> next = open.higherEntry(
                    texts.stream().mapToInt(this::heldUpTo).max().orElseThrow());
            for (int tried = 0; next != null && tried < MOST_TRIED; tried++) {
                Open batch = next.getValue();
                if (texts.stream().noneMatch(batch.texts()::contains)) {
                    if (batch.load().offer(row)) {
                        batch.texts().addAll(texts);
                        return;
                    }
                    open.remove(next.getKey());
                }
                next = open.higherEntry(next.getKey());
            }
            Open batch = new Open(budget.newLoad(), new HashSet<>(texts));
            batch.load().offer(row);
            open.put(all.size(), batch);
            all.add(batch.load());
        }

        /** Every open batch up to this place holds the text. */
        private int heldUpTo(Long text) {
            int place = heldUpTo.getOrDefault(text, -1);
            for (Map.Entry<Integer, Open> next = open.higherEntry(place);
                    next != null && next.getValue().texts().contains(text);
                    next = open.higherEntry(place)) {
                place = next.getKey();
                heldUpTo.put(text, place);
            }
            return place;
        }
    }
}
