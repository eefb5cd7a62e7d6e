package batchfeed.tokenize;

import batchfeed.vocabulary.Vocabulary;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A unigram model picks the best pieces for a whole word, so its last letter can move every boundary, except one
 * between two characters that no piece has side by side.
 */
public final class UnigramBreaks {
    private final List<String> pieces;
    private final Vocabulary tokens;

    // Sorted, and made when first needed, as it seldom is.
    private int[] neighbours = {};

    public UnigramBreaks(List<String> pieces, Vocabulary tokens) {
        this.pieces = pieces;
        this.tokens = tokens;
    }

    public boolean between(int left, int right) {
        String before = tokens.item(left);
        String after = tokens.item(right);
        return !before.isEmpty()
                && !after.isEmpty()
                && Arrays.binarySearch(neighbours(), pair(before.charAt(before.length() - 1), after.charAt(0))) < 0;
    }

    private synchronized int[] neighbours() {
        if (neighbours.length == 0) {
            neighbours = pieces.stream()
                    .flatMapToInt(piece ->
                            IntStream.range(1, piece.length()).map(i -> pair(piece.charAt(i - 1), piece.charAt(i))))
                    .sorted()
                    .distinct()
                    .toArray();
        }
        return neighbours;
    }

    private static int pair(char first, char second) {
        return first << Character.SIZE | second;
    }
}
