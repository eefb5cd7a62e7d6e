package batchfeed.drift;

import batchfeed.error.Wording;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Compares the recent sentences with the earlier ones since the last alarm. Not safe on several threads.
 *
 * <p>A sentence has traits: each of its tokens, each of its labels, and each length that it reaches. Among sentences in
 * random order, the count of those with a trait is binomial, however the traits depend on one another. So each trait
 * is tested alone, at a level that allows for all the tests, and no threshold depends on the task or the tokenizer.
 * Tests fall after fixed counts of sentences, so the size of the samples makes no difference.
 */
public final class Detector {
    /**
     * @param sentence its place in the sample that made it certain
     * @param what one line; it quotes users' tokens and labels
     */
    public record Shift(int sentence, String what) {}

    /**
     * @param highest the highest score during the sample
     * @param changed whether there is something new to {@link #writeTo save}
     */
    public record Outcome(List<Shift> shifts, double highest, boolean changed) {}

    static final int MOST_RECENT = 2000;
    private static final int TEST_EVERY = 250;
    private static final int ONSET_STEP = 125;

    private static final int[] LENGTHS = {
        4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 8192, 16_384
    };

    private static final int[] LENGTH_IDS = IntStream.range(0, LENGTHS.length).toArray();

    /** Far beyond chance too, though it alone raises no alarm. */
    private static final double WORTH_NAMING = 0.5;

    private record Kind(Traits traits, String heading, IntFunction<String> spelling, int mostNamed) {}

    private record Moved(Kind kind, List<Traits.Move> moves) {
        double score() {
            return moves.isEmpty() ? 0 : moves.get(0).score();
        }
    }

    private final Traits tokens = new Traits();
    private final Traits labels = new Traits();
    private final Traits lengths = new Traits();
    private final List<Kind> kinds;

    /** The recent sentences as a {@link Sample} lists them, and where each starts. */
    private final int[] kept = new int[MOST_RECENT * Sample.LONGEST_SENTENCE];

    private final int[] starts = new int[MOST_RECENT + 1];
    private int recent;
    private long earlier;
    private long toSkip;
    private double score;

    public Detector(IntFunction<String> token, IntFunction<String> label) {
        kinds = List.of(
                new Kind(tokens, "tokens", id -> Wording.quote(token.apply(id)), 6),
                new Kind(labels, "labels", id -> Wording.quote(label.apply(id)), 6),
                new Kind(lengths, "length", id -> LENGTHS[id] + " or more", 1));
    }

    /** Of the last test: well under 1 while the sentences stay alike, and 1 or more at an alarm. */
    public double score() {
        return score;
    }

    /** @param overlap how many of the sentences that follow one may be older than it; they are skipped after an alarm */
    public Outcome take(Sample sample, long overlap) {
        List<Shift> shifts = new ArrayList<>();
        double highest = -1;
        boolean changed = false;
        int[] values = sample.values();
        int end = 0;
        for (int sentence = 0; sentence < sample.sentences(); sentence++) {
            int start = end;
            end += Sample.HEAD + values[start + 1] + values[start + 2];
            if (toSkip > 0) {
                toSkip--;
                continue;
            }
            System.arraycopy(values, start, kept, starts[recent], end - start);
            starts[recent + 1] = starts[recent] + end - start;
            count(recent++);
            if (recent % TEST_EVERY != 0) {
                continue;
            }
            List<Moved> moved = earlier == 0 ? List.of() : test(recent);
            score = moved.isEmpty() ? 0 : moved.get(0).score();
            highest = Math.max(highest, score);
            if (score >= 1) {
                shifts.add(new Shift(sentence, describe(sinceTheShift(moved))));
                startOver(overlap);
                changed = true;
            } else if (recent >= Math.min(earlier, MOST_RECENT)) {
                age();
                changed = true;
            }
        }
        return new Outcome(shifts, highest < 0 ? score : highest, changed);
    }

    /** Without the recent sentences, which a restart thus forgets. */
    public void writeTo(AvroOutput out) {
        out.number(earlier).number(toSkip).decimal(score);
        kinds.forEach(kind -> kind.traits().writeEarlier(out));
    }

    /** Only for a new detector. */
    public void restore(AvroInput in) {
        earlier = in.number();
        toSkip = in.number();
        score = in.decimal();
        kinds.forEach(kind -> kind.traits().readEarlier(in, earlier));
    }

    private void count(int sentence) {
        int start = starts[sentence];
        int reached = Arrays.binarySearch(LENGTHS, kept[start]);
        int firstLabel = start + Sample.HEAD + kept[start + 1];
        lengths.see(LENGTH_IDS, 0, reached < 0 ? -reached - 1 : reached + 1, sentence + 1);
        tokens.see(kept, start + Sample.HEAD, firstLabel, sentence + 1);
        labels.see(kept, firstLabel, starts[sentence + 1], sentence + 1);
    }

    /** Recent sentences from before the shift would blur it, so this tests the run of the newest that differs most. */
    private List<Moved> sinceTheShift(List<Moved> overAll) {
        kinds.forEach(kind -> kind.traits().forgetRecent());
        List<Moved> clearest = overAll;
        for (int newest = 1; newest < recent; newest++) {
            count(recent - newest);
            if (newest % ONSET_STEP == 0) {
                List<Moved> moved = test(newest);
                clearest = moved.get(0).score() > clearest.get(0).score() ? moved : clearest;
            }
        }
        return clearest;
    }

    private List<Moved> test(int sentences) {
        return kinds.stream()
                .map(kind -> new Moved(kind, kind.traits().moves(sentences, earlier)))
                .sorted(Comparator.comparingDouble(Moved::score).reversed())
                .toList();
    }

    private void age() {
        earlier += recent;
        recent = 0;
        kinds.forEach(kind -> kind.traits().age(earlier));
    }

    /** The recent sentences are of both sorts, so the next ones are the measure from now on. */
    private void startOver(long overlap) {
        earlier = 0;
        recent = 0;
        toSkip = overlap;
        kinds.forEach(kind -> kind.traits().clear());
    }

    private static String describe(List<Moved> moved) {
        return moved.stream()
                .filter(each -> each.score() >= WORTH_NAMING)
                .map(each -> each.kind().heading() + " "
                        + each.moves().stream()
                                .filter(move -> move.score() >= WORTH_NAMING)
                                .limit(each.kind().mostNamed())
                                .map(move ->
                                        each.kind().spelling().apply(move.id()) + " (" + Math.round(100 * move.before())
                                                + "% to " + Math.round(100 * move.now()) + "%)")
                                .collect(Collectors.joining(", ")))
                .collect(Collectors.joining("; "));
    }
}
