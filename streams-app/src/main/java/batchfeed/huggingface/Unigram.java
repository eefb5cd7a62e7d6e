package batchfeed.huggingface;

import batchfeed.primitive.IntList;
import batchfeed.tokenize.Step;
import batchfeed.tokenize.Trie;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.Arrays;
import java.util.List;

/**
 * Cuts a word into the pieces whose scores have the highest sum, by the Viterbi algorithm.
 *
 * <p>The native library's JSON parser can read a score's last bit differently, and that bit decides between paths that
 * tie, such as "00" "0" and "0" "00". So a word whose best path wins by no more than rounding is declined.
 */
final class Unigram implements Step {
    private static final double UNKNOWN_PENALTY = 10;
    private static final double ROUNDING = 1e-15;

    /** In place of the id of the last piece of a path that ties with another. */
    private static final int TIED = -2;

    private final Trie trie;
    private final double[] scores;
    private final double unknownScore;
    private final double largestScore;
    private final int unknown;
    private final boolean fallsBackToBytes;

    Unigram(JsonNode model, List<String> pieces) {
        trie = Trie.of(pieces);
        scores = new double[pieces.size()];
        JsonNode vocabulary = model.path("vocab");
        Arrays.setAll(scores, id -> vocabulary.path(id).path(1).asDouble());
        unknownScore = Arrays.stream(scores).min().orElse(0) - UNKNOWN_PENALTY;
        largestScore = Arrays.stream(scores).map(Math::abs).max().orElse(0) + UNKNOWN_PENALTY;
        unknown = model.path("unk_id").asInt(Trie.NONE);
        fallsBackToBytes = model.path("byte_fallback").asBoolean();
    }

    @Override
    public boolean append(char[] text, int from, int to, IntList ids) {
        Paths paths = new Paths(to - from, largestScore);
        for (int start = from; start < to; ) {
            int second = Step.characterEnd(text, start);
            boolean known = false;
            int node = Trie.ROOT;
            for (int end = start + 1; end <= to && node != Trie.NONE; end++) {
                node = trie.child(node, text[end - 1]);
                int id = trie.id(node);
                if (id != Trie.NONE) {
                    paths.offer(start - from, end - from, id, scores[id]);
                    known |= end == second;
                }
            }
            if (!known) {
                if (unknown == Trie.NONE) {
                    return false;
                }
                paths.offer(start - from, second - from, unknown, unknownScore);
            }
            start = second;
        }
        return appendBest(paths, text, from, to, ids);
    }

    /** Neighbouring unknown pieces become one. */
    private boolean appendBest(Paths paths, char[] text, int from, int to, IntList ids) {
        int[] reversed = new int[to - from];
        int count = 0;
        for (int end = to - from; end > 0; ) {
            int id = paths.lastIds[end];
            int start = paths.lastStarts[end];
            if (id == TIED || (id == unknown && fallsBackToBytes)) {
                return false;
            }
            if (id == unknown) {
                while (start > 0 && paths.lastIds[start] == unknown) {
                    start = paths.lastStarts[start];
                }
                int fused = trie.id(text, from + start, from + end);
                id = fused == Trie.NONE ? unknown : fused;
            }
            reversed[count++] = id;
            end = start;
        }
        while (count > 0) {
            ids.add(reversed[--count]);
        }
        return true;
    }

    /** The best path to each place in a word. */
    private static final class Paths {
        final int[] lastIds;
        final int[] lastStarts;
        private final double[] sums;
        private final double tolerance;

        Paths(int length, double largestScore) {
            lastIds = new int[length + 1];
            lastStarts = new int[length + 1];
            sums = new double[length + 1];
            Arrays.fill(sums, 1, sums.length, Double.NEGATIVE_INFINITY);
            // Each of the additions can be off by a rounding of the largest sum.
            tolerance = ROUNDING * (length + 4) * length * largestScore;
        }

        void offer(int start, int end, int id, double score) {
            double sum = sums[start] + score;
            if (sum > sums[end] + tolerance) {
                sums[end] = sum;
                lastIds[end] = id;
                lastStarts[end] = start;
            } else if (sum >= sums[end] - tolerance) {
                sums[end] = Math.max(sum, sums[end]);
                lastIds[end] = TIED;
            }
        }
    }
}
