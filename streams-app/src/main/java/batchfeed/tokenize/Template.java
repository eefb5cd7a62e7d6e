package batchfeed.tokenize;

import java.nio.IntBuffer;
import java.util.Arrays;

/**
 * The special tokens that a tokenizer puts around one segment or two.
 *
 * @param types the token type of each token in {@code before}, of the first segment, of each token in {@code between},
 *     of the second segment if there is one, and of each token in {@code after}
 */
public record Template(int[] before, int[] between, int[] after, int[] types, boolean pair) {
    /** BERT's and ERNIE's: {@code [CLS] a [SEP]}, then {@code b [SEP]} with type 1. */
    static Template bert(int cls, int sep, boolean pair) {
        return pair
                ? new Template(new int[] {cls}, new int[] {sep}, new int[] {sep}, new int[] {0, 0, 0, 1, 1}, true)
                : new Template(new int[] {cls}, new int[0], new int[] {sep}, new int[] {0, 0, 0}, false);
    }

    /** How many tokens it adds. */
    public int size() {
        return before.length + between.length + after.length;
    }

    /** The row for a span of one segment. */
    public int[] wrap(int[] ids, int from, int to) {
        int[] row = Arrays.copyOf(before, size() + to - from);
        System.arraycopy(ids, from, row, before.length, to - from);
        System.arraycopy(after, 0, row, row.length - after.length, after.length);
        return row;
    }

    /** The row for both segments. */
    public int[] join(int[] first, int[] second) {
        int[] row = new int[size() + first.length + second.length];
        IntBuffer.wrap(row).put(before).put(first).put(between).put(second).put(after);
        return row;
    }

    public int[] typesOf(int firstLength, int secondLength) {
        int[] row = new int[size() + firstLength + secondLength];
        int second = pair ? before.length + 1 + between.length : -1;
        int at = 0;
        for (int slot = 0; slot < types.length; slot++) {
            int count = slot == before.length ? firstLength : slot == second ? secondLength : 1;
            Arrays.fill(row, at, at + count, types[slot]);
            at += count;
        }
        return row;
    }
}
