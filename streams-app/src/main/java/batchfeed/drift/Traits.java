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

    /** A difference of fewer sentences scores so low that it is not worked out. */
    private static final int FEW = 10;

    /** What fewer of the earlier sentences have is not saved: it is expected twice at most among the recent ones. */
    private static final double RARE = 1.0 / 1000;

    private int[] recent = new int[0];
    private int[] lastSeenIn = new int[0];
    private long[] earlier = new long[0];

    /** The ids that can be {@link #FEW} sentences off; some are listed twice. */
    private final IntList common = new IntList();

    /** @param sentence its number among the recent ones, from 1 */
    void see(int id, int sentence) {
        if (id >= recent.length) {
            makeRoom(id);
        }
        if (lastSeenIn[id] != sentence) {
            lastSeenIn[id] = sentence;
            if (++recent[id] == FEW) {
                common.add(id);
            }
        }
    }

    /** The furthest first. */
    List<Move> moves(int recentSentences, long earlierSentences) {
        List<Move> moves = new ArrayList<>();
        for (int id : common.toArray()) {
            double before = (double) earlier[id] / earlierSentences;
            double surplus = Math.abs(recent[id] - before * recentSentences);
            if (surplus >= FEW) {
                double evidence = likelihoodRatio(recent[id], recentSentences, earlier[id], earlierSentences);
                double score = Math.min(evidence / CERTAIN, surplus * surplus / (MANY * MANY));
                moves.add(new Move(id, score, before, (double) recent[id] / recentSentences));
            }
        }
        moves.sort(Comparator.comparingDouble(Move::score).reversed());
        return moves;
    }

    /** The recent sentences join the earlier ones, which then are this many. */
    void age(long earlierSentences) {
        common.keepFirst(0);
        long least = Math.max(1, FEW * earlierSentences / Detector.MOST_RECENT);
        for (int id = 0; id < recent.length; id++) {
            earlier[id] += recent[id];
            if (earlier[id] >= least) {
                common.add(id);
            }
        }
        Arrays.fill(recent, 0);
        Arrays.fill(lastSeenIn, 0);
    }

    void forgetRecent(long earlierSentences) {
        Arrays.fill(recent, 0);
        age(earlierSentences);
    }

    void clear() {
        Arrays.fill(earlier, 0);
        forgetRecent(0);
    }

    void writeEarlier(AvroOutput out, long earlierSentences) {
        long least = Math.max(1, (long) (RARE * earlierSentences));
        for (int id = 0; id < earlier.length; id++) {
            if (earlier[id] >= least) {
                out.number(earlier[id]).number(id);
            }
        }
        out.number(0);
    }

    void readEarlier(AvroInput in, long earlierSentences) {
        for (long count = in.number(); count > 0; count = in.number()) {
            int id = in.integer();
            if (id >= earlier.length) {
                makeRoom(id);
            }
            earlier[id] = count;
        }
        age(earlierSentences);
    }

    private void makeRoom(int id) {
        int size = id + id / 8 + 1;
        recent = Arrays.copyOf(recent, size);
        lastSeenIn = Arrays.copyOf(lastSeenIn, size);
        earlier = Arrays.copyOf(earlier, size);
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
