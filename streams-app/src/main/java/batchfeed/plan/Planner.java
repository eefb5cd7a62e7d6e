package batchfeed.plan;

import batchfeed.config.BatchConfig;
import batchfeed.config.FeedConfig;
import batchfeed.record.Field;
import batchfeed.task.Layout;
import batchfeed.task.Row;
import java.util.List;

/** Groups a window's rows into batches. */
public interface Planner {
    /** Why a group takes no more rows. */
    enum End {
        /** There were no more, or none short enough. */
        ROWS_RAN_OUT,
        BUDGET,
        BYTES
    }

    /** The rows of one batch, in their order. */
    record Group(List<Row> rows, End end) {}

    static Planner of(FeedConfig feed, Layout layout) {
        BatchConfig config = feed.batch();
        Budget budget = new Budget(feed, layout);
        if (feed.rules().knows(Field.NEGATIVES)) {
            return new ContrastPlanner(budget, config.descending());
        }
        return config.pack() ? new PackingPlanner(budget) : new SortingPlanner(budget, config.descending());
    }

    /**
     * Puts each row in exactly one group. Only the last group may be worth holding back for more rows.
     *
     * @param carried rows held back from the last window; they open the first group, in this order
     */
    List<Group> plan(List<Row> carried, List<Row> rows);

    /** Whether a batch of this row alone stays within {@code batch.max-bytes}. */
    boolean admits(Row row);
}
