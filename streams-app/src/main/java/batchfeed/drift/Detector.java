package batchfeed.drift;

import batchfeed.error.Wording;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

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
    private final int[] kept = new int[MOST_RECENT * (3 + 2 * Sample.MOST_IDS)];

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
        AvroInput in = new AvroInput(sample.bytes(), 0);
        for (int sentence = 0; sentence < sample.sentences(); sentence++) {
            read(in);
            if (toSkip > 0) {
                toSkip--;
                continue;
            }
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
        kinds.forEach(kind -> kind.traits().writeEarlier(out, earlier));
    }

    /** Only for a new detector. */
    public void restore(AvroInput in) {
        earlier = in.number();
        toSkip = in.number();
        score = in.decimal();
        kinds.forEach(kind -> kind.traits().readEarlier(in, earlier));
    }

    /** Puts the next sentence after the recent ones. */
    private void read(AvroInput in) {
        int end = starts[recent];
        kept[end++] = in.integer();
        for (int list = 0; list < 2; list++) {
            int count = in.integer();
            kept[end++] = count;
            for (int i = 0; i < count; i++) {
                kept[end++] = in.integer();
            }
        }
        starts[recent + 1] = end;
    }

    private void count(int sentence) {
        int place = starts[sentence];
        int length = kept[place++];
        for (int id = 0; id < LENGTHS.length && LENGTHS[id] <= length; id++) {
            lengths.see(id, sentence + 1);
        }
        for (int left = kept[place++]; left > 0; left--) {
            tokens.see(kept[place++], sentence + 1);
        }
        for (int left = kept[place++]; left > 0; left--) {
            labels.see(kept[place++], sentence + 1);
        }
    }

    /** Recent sentences from before the shift would blur it, so this tests the run of the newest that differs most. */
    private List<Moved> sinceTheShift(List<Moved> overAll) {
        kinds.forEach(kind -> kind.traits().forgetRecent(earlier));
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
                                .distinct()
                                .limit(each.kind().mostNamed())
                                .map(move -> String.format(
                                        Locale.ROOT,
                                        "%s (%.0f%% to %.0f%%)",
                                        each.kind().spelling().apply(move.id()),
                                        100 * move.before(),
                                        100 * move.now()))
                                .collect(Collectors.joining(", ")))
                .collect(Collectors.joining("; "));
    }
}
