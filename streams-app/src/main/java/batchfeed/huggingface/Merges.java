package batchfeed.huggingface;

import batchfeed.primitive.IntList;
import batchfeed.tokenize.Trie;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.Arrays;
import org.apache.commons.lang3.StringUtils;

/** A byte-pair encoding's ranked merges, by the ids of the two tokens. A table of primitives keeps it in the CPU's cache. */
final class Merges {
    private static final int NO_RANK = Integer.MAX_VALUE;
    private static final long EMPTY = -1;
    private static final int JOINT_BITS = 20;

    private final long[] pairs;
    private final int[] ranks;
    private final int[] mergedByRank;

    /** A bit for the hash of each two characters that meet where a merge joins its tokens. */
    private final long[] joints = new long[(1 << JOINT_BITS) / Long.SIZE];

    /** @param merges as in tokenizer.json, which the native library has checked: each a list of two, or the two with a space */
    Merges(JsonNode merges, Trie vocabulary) {
        pairs = new long[Integer.highestOneBit(merges.size() + 1) * 4];
        ranks = new int[pairs.length];
        mergedByRank = new int[merges.size()];
        Arrays.fill(pairs, EMPTY);
        Arrays.fill(ranks, NO_RANK);
        for (int rank = 0; rank < merges.size(); rank++) {
            JsonNode merge = merges.get(rank);
            String left = merge.isArray() ? merge.get(0).asText() : StringUtils.substringBefore(merge.asText(), ' ');
            String right = merge.isArray() ? merge.get(1).asText() : StringUtils.substringAfter(merge.asText(), ' ');
            int leftNode = vocabulary.walk(Trie.ROOT, left);
            int merged = vocabulary.id(vocabulary.walk(leftNode, right));
            boolean namesVersion = !merge.isArray() && left.startsWith("#version");
            if (!namesVersion && !left.isEmpty() && !right.isEmpty()) {
                int joint = joint(left.charAt(left.length() - 1), right.charAt(0));
                joints[joint / Long.SIZE] |= 1L << joint;
                long pair = pair(vocabulary.id(leftNode), vocabulary.id(right));
                int slot = slot(pair);
                pairs[slot] = pair;
                ranks[slot] = rank;
                mergedByRank[rank] = merged;
            }
        }
    }

    /** False only if no merge joins a token that ends with the one character to a token that starts with the other. */
    boolean mayJoin(char last, char first) {
        int joint = joint(last, first);
        return (joints[joint / Long.SIZE] & (1L << joint)) != 0;
    }

    /** Merges the best-ranked neighbours, leftmost first, until none merge, and appends what is left. Overwrites the symbols. */
    void apply(int[] symbols, IntList ids) {
        int count = symbols.length;
        int[] withNext = new int[count];
        for (int i = 0; i + 1 < count; i++) {
            withNext[i] = rank(symbols[i], symbols[i + 1]);
        }
        while (count > 1) {
            int best = 0;
            for (int i = 1; i + 1 < count; i++) {
                best = withNext[i] < withNext[best] ? i : best;
            }
            if (withNext[best] == NO_RANK) {
                break;
            }
            symbols[best] = mergedByRank[withNext[best]];
            count--;
            for (int i = best + 1; i < count; i++) {
                symbols[i] = symbols[i + 1];
                withNext[i] = withNext[i + 1];
            }
            for (int i = Math.max(0, best - 1); i <= best && i + 1 < count; i++) {
                withNext[i] = rank(symbols[i], symbols[i + 1]);
            }
        }
        for (int i = 0; i < count; i++) {
            ids.add(symbols[i]);
        }
    }

    private int rank(int left, int right) {
        return ranks[slot(pair(left, right))];
    }

    private int slot(long pair) {
        int slot = (int) ((pair * 0x9E3779B97F4A7C15L) >>> Integer.SIZE) & (pairs.length - 1);
        while (pairs[slot] != pair && pairs[slot] != EMPTY) {
            slot = (slot + 1) & (pairs.length - 1);
        }
        return slot;
    }

    private static int joint(char last, char first) {
        return ((last << Character.SIZE | first) * 0x9E3779B9) >>> (Integer.SIZE - JOINT_BITS);
    }

    private static long pair(int left, int right) {
        return (long) left << Integer.SIZE | right;
    }
}
