package batchfeed.tokenize;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Cuts a word into the longest pieces that a vocabulary has, from the left. */
public final class WordPiece {
    /** Receives each piece's id and its stretch of the text. */
    public interface Pieces {
        void add(int id, int from, int to);
    }

    private final Map<String, Integer> firstPieces = new HashMap<>();
    private final Map<String, Integer> laterPieces = new HashMap<>();
    private final int unknown;
    private final int longestWord;
    private int longestPiece;

    /** The prefixes are how the vocabulary spells a word's first piece and its later ones. */
    public WordPiece(List<String> tokens, String firstPrefix, String laterPrefix, int unknown, int longestWord) {
        this.unknown = unknown;
        this.longestWord = longestWord;
        for (int id = 0; id < tokens.size(); id++) {
            String token = tokens.get(id);
            if (token.startsWith(firstPrefix)) {
                firstPieces.put(token.substring(firstPrefix.length()), id);
            }
            if (token.startsWith(laterPrefix)) {
                laterPieces.put(token.substring(laterPrefix.length()), id);
            }
            longestPiece = Math.max(longestPiece, token.length());
        }
    }

    /** Gives a word's pieces; or, if it is too long or cannot be cut, one unknown token for all of it. */
    public void cut(String text, int from, int to, Pieces pieces) {
        if (to - from > longestWord) {
            pieces.add(unknown, from, to);
            return;
        }
        int[] found = new int[2 * (to - from)];
        int count = 0;
        for (int start = from; start < to; ) {
            Map<String, Integer> known = start == from ? firstPieces : laterPieces;
            int end = Math.min(to, start + longestPiece);
            Integer id = known.get(text.substring(start, end));
            while (id == null && --end > start) {
                id = known.get(text.substring(start, end));
            }
            if (id == null) {
                pieces.add(unknown, from, to);
                return;
            }
            found[count++] = id;
            found[count++] = end;
            start = end;
        }
        for (int i = 0; i < count; i += 2) {
            pieces.add(found[i], i == 0 ? from : found[i - 1], found[i + 1]);
        }
    }

    public static boolean isAsciiAlphanumeric(char character) {
        return (character >= 'a' && character <= 'z')
                || (character >= 'A' && character <= 'Z')
                || (character >= '0' && character <= '9');
    }
}
