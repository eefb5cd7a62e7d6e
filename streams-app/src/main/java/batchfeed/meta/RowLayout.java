package batchfeed.meta;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a batch's tensors follow from its rows, which is all that a reader needs to take rows out. It lists every tensor that
 * the task offers, since older batches may have been made with other {@code tensors}. The meta topic carries it to Python.
 *
 * @param targets ways to count {@code target_count}; the first one that is right for the whole batch holds
 * @param summed whether a sentence's length is that of all its tensor rows on the budgeted axes, rather than the longest
 */
public record RowLayout(
        Map<String, Rule> tensors,
        Map<String, PaddedAxis> axes,
        List<Measure> targets,
        boolean summed,
        List<Mismatch> mismatches) {
    /** In a {@link Measure}, the batch's own lengths in place of a tensor. */
    public static final String LENGTHS = "";

    private static final String KEY = "rows";
    private static final ObjectMapper JSON =
            new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    /** B is the number of rows, and N the sum of their lengths. */
    public enum Kind {
        /** [blocks x B, ...] */
        ROWS,
        /** [links, ...], whose first column is a row's number. */
        LINKS,
        /** [1, N]: the rows end to end. */
        PACKED,
        /** [1, N]: each token's row number. */
        ROW_NUMBERS,
        /** [B + 1]: where each packed row starts, and the last one ends. */
        BOUNDS,
        /** The longest row's length. */
        LONGEST
    }

    /**
     * @param axes the names of its padded axes, from the second dimension on
     * @param blocks how many tensor rows a sentence has: first come all the first ones, then all the second ones
     * @param content whether it tells more of a sentence than its shape; a filler has zeros there
     */
    public record Rule(Kind kind, List<String> axes, int blocks, boolean content) {
        /** Of a tensor of the config's {@code columns}, whose names can change. */
        public static final Rule COLUMN = new Rule(Kind.ROWS, List.of(), 1, true);
    }

    /**
     * An axis that is as wide as its longest row, rounded up to {@code multiple}.
     *
     * @param eitherSide whether its padding may be on the left
     * @param budgeted whether the batch's {@code padding} is counted on it
     * @param extents ways to tell the longest row; an axis that has none of these tensors keeps its width
     */
    public record PaddedAxis(int multiple, boolean eitherSide, boolean budgeted, List<Measure> extents) {}

    /**
     * Reads places off a tensor: those that do not hold {@code pad}, but for the first {@code skip} of each row. With no
     * {@code pad}, the tensor holds numbers of places, from each of which {@code skip} is taken.
     */
    public record Measure(String tensor, @Nullable Integer pad, int skip) {}

    /**
     * Tensors in which each prompt has the answer of the row before it, cut to {@code longest} tokens.
     *
     * @param own the ids that they are made from, the mask of the tokens, and that of the answers
     * @param made the same three of their own
     */
    public record Mismatch(List<String> own, List<String> made, int longest, int multiple) {}

    public static RowLayout of(FeedConfig config) {
        return TaskRows.of(config);
    }

    /** False if only an earlier release has run the feed. */
    public static boolean isPublished(Cluster cluster, Topics topics) {
        return new MetaTopic(cluster, topics).read(KEY).isPresent();
    }

    public void publish(Cluster cluster, Topics topics) {
        new MetaTopic(cluster, topics).update(KEY, toJson());
    }

    public String toJson() {
        return JSON.valueToTree(this).toString();
    }
}
