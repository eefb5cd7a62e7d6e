package batchfeed.drift;

import batchfeed.primitive.IntList;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** For each id of one kind, how many of the recent sentences have it, and how many of the earlier ones. */
final class Traits {
    /**
     * @param score 1 or more raises an alarm
     * @param before the part of the earlier sentences that had it
     */
    record Move(int id, double score, double before, double now) {}

    /** The likelihood ratio statistic that chance exceeds once in 4 billion tests. */
    private static final double CERTAIN = 40;

    /** An alarm needs this many sentences more or fewer than expected, so a few repeats of one message raise none. */
    private static final int MANY = 40;

    /** A difference of fewer sentences, or of under two standard deviations, scores too low to be worked out. */
    private static final int FEW = 10;

    private static final int COUNT_BITS = 16;
    private static final int COUNT = (1 << COUNT_BITS) - 1;

    /** The last recent sentence that has the id, and in the low bits how many do. */
    private int[] recent = new int[0];

    private long[] earlier = new long[0];

    /** The ids that a recent sentence has, so that nothing goes through a whole vocabulary. */
    private int[] seen = new int[1];

    private int seenCount;

    /** The ids that are expected in {@link #FEW} of the recent sentences at least. No other can go missing from as many. */
    private int[] common = new int[0];

    private long leastCommon = FEW;

    /** @param sentence its number among the recent ones, from 1 */
    void see(int[] ids, int from, int to, int sentence) {
        int count = seenCount;
        for (int place = from; place < to; place++) {
            int id = ids[place];
            if (id >= recent.length) {
                makeRoom(id);
            }
            // Without branches, which text makes unpredictable.
            int before = recent[id];
            int isNewSentence = -((before >>> COUNT_BITS) ^ sentence) >>> 31;
            recent[id] = (sentence << COUNT_BITS) | ((before & COUNT) + isNewSentence);
            seen[count] = id;
            count += (before - 1) >>> 31;
        }
        seenCount = count;
    }

    /** The furthest first. */
    List<Move> moves(int recentSentences, long earlierSentences) {
        List<Move> moves = new ArrayList<>();
        for (int id : common) {
            test(id, recentSentences, earlierSentences, moves);
        }
        for (int i = 0; i < seenCount; i++) {
            if ((recent[seen[i]] & COUNT) >= FEW && earlier[seen[i]] < leastCommon) {
                test(seen[i], recentSentences, earlierSentences, moves);
            }
        }
        moves.sort(Comparator.comparingDouble(Move::score).reversed());
        return moves;
    }

    /** The recent sentences join the earlier ones, which then are this many, and no fewer than the next recent ones. */
    void age(long earlierSentences) {
        leastCommon = Math.max(FEW, FEW * earlierSentences / Detector.MOST_RECENT);
        IntList still = new IntList();
        for (int id : common) {
            if (recent[id] == 0 && earlier[id] >= leastCommon) {
                still.add(id);
            }
        }
        for (int i = 0; i < seenCount; i++) {
            int id = seen[i];
            earlier[id] += recent[id] & COUNT;
            if (earlier[id] >= leastCommon) {
                still.add(id);
            }
        }
        common = still.toArray();
        forgetRecent();
    }

    void forgetRecent() {
        for (int i = 0; i < seenCount; i++) {
            recent[seen[i]] = 0;
        }
        seenCount = 0;
    }

    void clear() {
        forgetRecent();
        Arrays.fill(earlier, 0);
        age(0);
    }

    /** Only the common ids: by chance, the others never reach {@link #MANY} sentences. */
    void writeEarlier(AvroOutput out) {
        out.number(common.length);
        for (int id : common) {
            out.number(id).number(earlier[id]);
        }
    }

    void readEarlier(AvroInput in, long earlierSentences) {
        common = new int[in.integer()];
        for (int i = 0; i < common.length; i++) {
            common[i] = in.integer();
            if (common[i] >= earlier.length) {
                makeRoom(common[i]);
            }
            earlier[common[i]] = in.number();
        }
        age(earlierSentences);
    }

    private void test(int id, int recentSentences, long earlierSentences, List<Move> moves) {
        int count = recent[id] & COUNT;
        double before = (double) earlier[id] / earlierSentences;
        double surplus = count - before * recentSentences;
        if (surplus * surplus >= Math.max(FEW * FEW, 4 * before * (1 - before) * recentSentences)) {
            double evidence = likelihoodRatio(count, recentSentences, earlier[id], earlierSentences);
            double score = Math.min(evidence / CERTAIN, surplus * surplus / (MANY * MANY));
            moves.add(new Move(id, score, before, (double) count / recentSentences));
        }
    }

    private void makeRoom(int id) {
        int size = id + id / 8 + 1;
        recent = Arrays.copyOf(recent, size);
        earlier = Arrays.copyOf(earlier, size);
        seen = Arrays.copyOf(seen, size + 1);
    }

    /** The G-test of two proportions. */
    private static double likelihoodRatio(long some, long ofSome, long others, long ofOthers) {
        double pooled = (double) (some + others) / (ofSome + ofOthers);
        return 2
                * (term(some, ofSome * pooled)
                        + term(ofSome - some, ofSome * (1 - pooled))
                        + term(others, ofOthers * pooled)
                        + term(ofOthers - others, ofOthers * (1 - pooled)));
    }

    private static double term(long seen, double expected) {
        return seen == 0 ? 0 : seen * Math.log(seen / expected);
    }
}
