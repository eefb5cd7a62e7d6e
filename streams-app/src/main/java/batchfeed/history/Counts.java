package batchfeed.history;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * What some windows put out. A source's name and a label are users' text.
 *
 * @param sentences the fresh ones that were batched
 * @param drawn the rows that came from pools
 * @param pooled the sentences that were handed to their source's pool instead of a window
 * @param rejected by code
 * @param sources fresh sentences by source
 * @param tokensBySource real tokens, fresh and drawn
 * @param tokensByPool real tokens of drawn rows; the rest of {@code realTokens} is fresh
 * @param labels how often each occurs in fresh sentences
 * @param lengths fresh rows, by the least length of their bin: from 8 on there are four bins to each doubling
 */
public record Counts(
        long batches,
        long sentences,
        long drawn,
        long pooled,
        long truncated,
        long realTokens,
        long padding,
        Map<String, Long> rejected,
        Map<String, Long> sources,
        Map<String, Long> tokensBySource,
        Map<String, Long> tokensByPool,
        Map<String, Long> labels,
        Map<Integer, Long> lengths) {
    /** Stands for the sentences that name no source. */
    public static final String NO_SOURCE = "(none)";
    /** Stands for the rarest names, where there are too many to keep. */
    public static final String OTHER = "(other)";

    public static final Counts NONE =
            new Counts(0, 0, 0, 0, 0, 0, 0, Map.of(), Map.of(), Map.of(), Map.of(), Map.of(), Map.of());

    static final int MOST_SOURCES = 200;
    static final int MOST_LABELS = 2000;
    private static final int MOST_SOURCES_OVER_TIME = 12;

    public Counts plus(Counts more) {
        return new Counts(
                batches + more.batches,
                sentences + more.sentences,
                drawn + more.drawn,
                pooled + more.pooled,
                truncated + more.truncated,
                realTokens + more.realTokens,
                padding + more.padding,
                sum(rejected, more.rejected),
                largest(sum(sources, more.sources), MOST_SOURCES),
                largest(sum(tokensBySource, more.tokensBySource), MOST_SOURCES),
                sum(tokensByPool, more.tokensByPool),
                largest(sum(labels, more.labels), MOST_LABELS),
                sum(lengths, more.lengths));
    }

    /** The part of the real tokens that a pool gave. */
    public double share(String pool) {
        return realTokens == 0 ? 0 : (double) tokensByPool.getOrDefault(pool, 0L) / realTokens;
    }

    /** The {@code most} largest counts, largest first, and then the rest as {@link #OTHER}. */
    public static Map<String, Long> ranked(Map<String, Long> counts, int most) {
        Map<String, Long> kept = new LinkedHashMap<>();
        counts.entrySet().stream()
                .sorted(Comparator.<Map.Entry<String, Long>, Boolean>comparing(
                                count -> count.getKey().equals(OTHER))
                        .thenComparing(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                        .thenComparing(Map.Entry.comparingByKey()))
                .forEach(count -> kept.merge(kept.size() < most ? count.getKey() : OTHER, count.getValue(), Long::sum));
        return kept;
    }

    static Map<String, Long> largest(Map<String, Long> counts, int most) {
        return counts.size() <= most ? counts : ranked(counts, most);
    }

    /** What is kept of each period. */
    Counts brief() {
        return new Counts(
                batches,
                sentences,
                drawn,
                pooled,
                truncated,
                realTokens,
                padding,
                rejected,
                Map.of(),
                largest(tokensBySource, MOST_SOURCES_OVER_TIME),
                tokensByPool,
                Map.of(),
                Map.of());
    }

    void writeTo(AvroOutput out) {
        out.number(batches).number(sentences).number(drawn).number(pooled);
        out.number(truncated).number(realTokens).number(padding);
        write(out, rejected);
        write(out, sources);
        write(out, tokensBySource);
        write(out, tokensByPool);
        write(out, labels);
        out.array(lengths.entrySet(), bin -> out.number(bin.getKey()).number(bin.getValue()));
    }

    static Counts read(AvroInput in) {
        return new Counts(
                in.number(),
                in.number(),
                in.number(),
                in.number(),
                in.number(),
                in.number(),
                in.number(),
                read(in, in::string),
                read(in, in::string),
                read(in, in::string),
                read(in, in::string),
                read(in, in::string),
                read(in, in::integer));
    }

    private static void write(AvroOutput out, Map<String, Long> counts) {
        out.array(counts.entrySet(), count -> out.string(count.getKey()).number(count.getValue()));
    }

    private static <K> Map<K, Long> read(AvroInput in, Supplier<K> key) {
        Map<K, Long> counts = new TreeMap<>();
        in.array(Integer.MAX_VALUE, () -> counts.merge(key.get(), in.number(), Long::sum));
        return counts;
    }

    private static <K> Map<K, Long> sum(Map<K, Long> one, Map<K, Long> other) {
        if (other.isEmpty()) {
            return one;
        }
        Map<K, Long> both = new HashMap<>(one);
        other.forEach((key, count) -> both.merge(key, count, Long::sum));
        return both;
    }
}
