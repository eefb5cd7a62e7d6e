package batchfeed.config;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code batch:} section. A budget that does not apply is {@link #UNLIMITED}.
 *
 * @param countReal whether {@code maxTokens} bounds the sum of the rows' lengths rather than rows times width
 * @param trailingAxisOnAll whether every tensor of two axes gets a third; otherwise those in {@code trailingAxisOn} do
 * @param paddingSide null leaves it to the task
 */
public record BatchConfig(
        int maxTokens,
        int maxSentences,
        int maxBytes,
        boolean countReal,
        int minLength,
        List<Limit> limits,
        boolean descending,
        boolean shuffle,
        long seed,
        int padToMultipleOf,
        boolean trailingAxisOnAll,
        List<String> trailingAxisOn,
        boolean pack,
        @Nullable Side paddingSide) {

    public static final int UNLIMITED = Integer.MAX_VALUE;
    static final int LONGEST_ROW = 4_000_000;

    /** A cap on the rows of any batch that holds a row longer than {@code longerThan}. */
    public record Limit(int longerThan, int maxSentences) {}

    public enum Side {
        LEFT,
        RIGHT
    }

    private enum Count {
        PADDED,
        REAL
    }

    private enum Sort {
        ASCENDING,
        DESCENDING
    }

    /** The released constructor, which plug-ins may call. */
    public BatchConfig(
            int maxTokens,
            int maxSentences,
            int maxBytes,
            boolean countReal,
            int minLength,
            List<Limit> limits,
            boolean descending,
            boolean shuffle,
            long seed,
            int padToMultipleOf,
            boolean trailingAxisOnAll,
            List<String> trailingAxisOn,
            boolean pack) {
        this(
                maxTokens,
                maxSentences,
                maxBytes,
                countReal,
                minLength,
                limits,
                descending,
                shuffle,
                seed,
                padToMultipleOf,
                trailingAxisOnAll,
                trailingAxisOn,
                pack,
                null);
    }

    /** The length after {@code pad-to-multiple-of}. */
    public int roundUp(int length) {
        return (length + padToMultipleOf - 1) / padToMultipleOf * padToMultipleOf;
    }

    /** The longest row of which the token budget admits this many. */
    int longestRow(int rows) {
        return countReal ? maxTokens / rows : maxTokens / rows / padToMultipleOf * padToMultipleOf;
    }

    static BatchConfig read(Settings section) {
        section.allow(
                "max-tokens",
                "max-sentences",
                "max-bytes",
                "count",
                "min-length",
                "limits",
                "sort",
                "shuffle",
                "seed",
                "pad-to-multiple-of",
                "trailing-axis",
                "padding-side",
                "pack");
        boolean pack = section.get("pack").bool(false);
        int maxSentences = section.get("max-sentences").integer(UNLIMITED, 1, UNLIMITED);
        int maxTokens =
                section.get("max-tokens").integer(pack || maxSentences == UNLIMITED ? 4096 : UNLIMITED, 1, UNLIMITED);
        Settings trailingAxis = section.get("trailing-axis");
        Settings seed = section.get("seed");
        Settings side = section.get("padding-side");
        BatchConfig batch = new BatchConfig(
                maxTokens,
                maxSentences,
                section.get("max-bytes").bytes(8_000_000, 10_000, 64_000_000),
                section.get("count").choice(Count.PADDED) == Count.REAL,
                section.get("min-length").integer(1, 1, maxTokens),
                section.get("limits").items().stream()
                        .map(BatchConfig::readLimit)
                        .toList(),
                section.get("sort").choice(Sort.ASCENDING) == Sort.DESCENDING,
                section.get("shuffle").bool(true),
                seed.isPresent() ? seed.wholeNumber(Long.MIN_VALUE, Long.MAX_VALUE) : 0,
                section.get("pad-to-multiple-of").integer(1, 1, Math.min(maxTokens, LONGEST_ROW)),
                !trailingAxis.isList() && trailingAxis.bool(false),
                trailingAxis.isList() ? trailingAxis.strings() : List.of(),
                pack,
                side.isPresent() ? side.choice(Side.RIGHT) : null);
        if (pack && side.isPresent()) {
            throw side.error("a packed batch has no padding; remove this key or 'pack'");
        }
        if (pack && batch.padToMultipleOf() > 1) {
            throw section.get("pad-to-multiple-of").error("a packed batch has no padding; remove this key or 'pack'");
        }
        return batch;
    }

    private static Limit readLimit(Settings limit) {
        limit.allow("longer-than", "max-sentences");
        return new Limit((int) limit.get("longer-than").wholeNumber(0, UNLIMITED), (int)
                limit.get("max-sentences").wholeNumber(1, UNLIMITED));
    }
}
