package batchfeed.watch;

import batchfeed.batching.Pipeline;
import batchfeed.batching.Share;
import batchfeed.config.Stages;
import batchfeed.drift.Sample;
import batchfeed.error.Wording;
import batchfeed.history.Counts;
import batchfeed.history.Period;
import batchfeed.record.Batch;
import batchfeed.task.Column;
import batchfeed.task.Example;
import batchfeed.task.Row;
import batchfeed.task.Task;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Counts what one window puts out, and samples its fresh sentences. Not safe on several threads. */
public final class WindowWatch {
    /** Of a larger window, a random part is watched for drift, so that a tally fits a Kafka record. */
    private static final int MOST_SAMPLED = 16_384;

    private static final int ENOUGH_SAMPLED = 1024;
    private static final int LONGEST_NAME = 100;
    private static final int[] NONE = {};

    private final Task task;
    private final String fingerprint;
    private final Set<String> pools;
    private final boolean hasLabels;
    private final int depth;
    private final Sample sample = new Sample();
    private final SplittableRandom random = new SplittableRandom(0);
    private final int[] distinctLabels = new int[Sample.MOST_LABELS];
    private Sums sums = new Sums();

    public WindowWatch(Pipeline pipeline, String fingerprint) {
        task = pipeline.task();
        this.fingerprint = fingerprint;
        pools = pipeline.config().stages().shares().keySet();
        hasLabels = !task.labels().isEmpty() && pipeline.config().hasTargets();
        depth = TokenSpelling.of(task).size();
    }

    /** A closing window's own rows, in the order of their arrival. */
    public void fresh(List<Row> rows, long openedAt) {
        if (rows.isEmpty()) {
            return;
        }
        sums.isEmpty = false;
        sums.start = Math.min(sums.start, openedAt);
        for (int place = 0; place < rows.size(); place++) {
            Row row = rows.get(place);
            Example example = row.example();
            sums.lengths[binOf(example.length())]++;
            int labelCount = hasLabels && example.has(Column.LABELS) ? count(example.column(Column.LABELS)) : 0;
            // The later parts of a sentence resemble its first, so they are no evidence of their own.
            if (row.part() == 0 && (rows.size() <= MOST_SAMPLED || random.nextInt(rows.size()) < MOST_SAMPLED)) {
                int length = example.length();
                for (int part = 1; part < row.parts(); part++) {
                    length += rows.get(place + part).example().length();
                }
                int[] ids = example.has(Column.IDS) ? example.column(Column.IDS) : NONE;
                sample.add(length, ids, depth, distinctLabels, labelCount);
            }
        }
    }

    public void batch(Batch batch) {
        sums.isEmpty = false;
        sums.batches++;
        sums.truncated += batch.truncated();
        sums.padding += batch.padding();
        String last = null;
        Source source = null;
        for (int row = 0; row < batch.rows(); row++) {
            String name = batch.sources().get(row);
            if (source == null || !Objects.equals(name, last)) {
                source = sums.sources.computeIfAbsent(name, unused -> new Source());
                last = name;
            }
            source.tokens += batch.lengths()[row];
            if (batch.drawn().get(row)) {
                sums.drawn++;
                source.drawnTokens += batch.lengths()[row];
            } else if (batch.parts()[row] == 0) {
                source.sentences++;
            }
        }
    }

    public void rejected(String code) {
        sums.isEmpty = false;
        sums.rejected.merge(code, 1L, Long::sum);
    }

    public void pooled() {
        sums.isEmpty = false;
        sums.pooled++;
    }

    public boolean isEmpty() {
        return sums.isEmpty;
    }

    /** Whether the tally must be taken before the next close. */
    public boolean isFull() {
        return sample.sentences() >= ENOUGH_SAMPLED;
    }

    /** The tally for the {@link Recorder}. This is empty afterwards. */
    public byte[] take(long now, List<Share> shares) {
        Map<String, Double> asked = shares.stream().collect(Collectors.toMap(Share::pool, Share::asked));
        Period period = new Period(Math.min(sums.start, now), now, 0, 0, counts(), asked, 0);
        byte[] tally = new Tally(period, fingerprint, sample).encode();
        sums = new Sums();
        sample.clear();
        return tally;
    }

    /** Gives how many distinct ones it has put in {@link #distinctLabels}. */
    private int count(int[] labels) {
        int distinct = 0;
        for (int label : labels) {
            if (label < 0) {
                continue;
            }
            if (label >= sums.labels.length) {
                sums.labels = Arrays.copyOf(sums.labels, 2 * label + 1);
            }
            sums.labels[label]++;
            int place = 0;
            while (place < distinct && distinctLabels[place] != label) {
                place++;
            }
            if (place == distinct && distinct < distinctLabels.length) {
                distinctLabels[distinct++] = label;
            }
        }
        return distinct;
    }

    private Counts counts() {
        Map<String, Long> sentences = new HashMap<>();
        Map<String, Long> tokens = new HashMap<>();
        Map<String, Long> drawnTokens = new HashMap<>();
        sums.sources.forEach((name, source) -> {
            String shown = name == null || name.isEmpty() ? Counts.NO_SOURCE : Wording.shorten(name, LONGEST_NAME);
            add(sentences, shown, source.sentences);
            add(tokens, shown, source.tokens);
            add(drawnTokens, name != null && pools.contains(name) ? name : Stages.REPLAY, source.drawnTokens);
        });
        List<String> names = task.labels();
        return Counts.NONE.plus(new Counts(
                sums.batches,
                total(sentences),
                sums.drawn,
                sums.pooled,
                sums.truncated,
                total(tokens),
                sums.padding,
                sums.rejected,
                sentences,
                tokens,
                drawnTokens,
                named(sums.labels, id -> Wording.shorten(names.get(id), LONGEST_NAME)),
                named(sums.lengths, WindowWatch::leastLengthOf)));
    }

    private static <K> Map<K, Long> named(long[] counts, IntFunction<K> name) {
        Map<K, Long> named = new HashMap<>();
        for (int id = 0; id < counts.length; id++) {
            if (counts[id] > 0) {
                add(named, name.apply(id), counts[id]);
            }
        }
        return named;
    }

    private static <K> void add(Map<K, Long> counts, K name, long count) {
        if (count > 0) {
            counts.merge(name, count, Long::sum);
        }
    }

    private static long total(Map<String, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }

    /** A length's three highest bits, and where they are. */
    private static int binOf(int length) {
        int shift = Math.max(0, Integer.SIZE - 3 - Integer.numberOfLeadingZeros(length));
        return 4 * shift + (length >> shift);
    }

    private static int leastLengthOf(int bin) {
        return bin < 8 ? bin : (4 + bin % 4) << (bin / 4 - 1);
    }

    private static final class Source {
        long sentences;
        long tokens;
        long drawnTokens;
    }

    private static final class Sums {
        final Map<@Nullable String, Source> sources = new HashMap<>();
        final Map<String, Long> rejected = new HashMap<>();
        final long[] lengths = new long[binOf(Integer.MAX_VALUE) + 1];
        long[] labels = {};
        boolean isEmpty = true;
        long start = Long.MAX_VALUE;
        long batches;
        long drawn;
        long pooled;
        long truncated;
        long padding;
    }
}
