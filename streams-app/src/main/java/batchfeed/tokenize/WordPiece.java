package batchfeed.tokenize;

import batchfeed.primitive.IntList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a word into the longest pieces that a vocabulary has, from the left. A word that is too long or cannot be cut is
 * one unknown token.
 */
public final class WordPiece implements Step {
    private final Trie trie;
    private final int firstPieces;
    private final int laterPieces;
    private final int unknown;
    private final int longestWord;

    /** The prefixes are how the vocabulary marks a word's first piece and its later ones. */
    public WordPiece(List<String> tokens, String firstPrefix, String laterPrefix, int unknown, int longestWord) {
        this.trie = Trie.of(tokens);
        this.firstPieces = trie.walk(Trie.ROOT, firstPrefix);
        this.laterPieces = trie.walk(Trie.ROOT, laterPrefix);
        this.unknown = unknown;
        this.longestWord = longestWord;
    }

    @Override
    public boolean append(char[] text, int from, int to, IntList ids) {
        cut(text, from, to, ids, null);
        return true;
    }

    /** @param ends receives where each piece ends in the text, in step with the ids */
    public void cut(char[] text, int from, int to, IntList ids, @Nullable IntList ends) {
        int before = ids.size();
        boolean tooLong = to - from > longestWord && Character.codePointCount(text, from, to - from) > longestWord;
        for (int start = from; start < to; ) {
            long match = tooLong ? Trie.NONE : trie.longest(start == from ? firstPieces : laterPieces, text, start, to);
            boolean fails = match == Trie.NONE;
            start = fails ? to : Trie.endOf(match);
            if (fails) {
                ids.keepFirst(before);
            }
            if (ends != null) {
                ends.keepFirst(ids.size());
                ends.add(start);
            }
            ids.add(fails ? unknown : Trie.idOf(match));
        }
    }
}
