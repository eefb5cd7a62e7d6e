package batchfeed.huggingface;

import batchfeed.primitive.IntList;
import batchfeed.tokenize.Step;
import batchfeed.tokenize.Trie;
import java.util.List;
import java.util.Map;

/** Finds added tokens, leftmost and longest first, and hands on the text between them. */
final class TokenSplit implements Step {
    /** In place of the id of a token that makes this step decline the text. */
    static final int UNSURE = -1;

    private final Trie trie;
    private final int[] tokenIds;
    private final boolean[] startsToken = new boolean[Character.MAX_VALUE + 1];
    private final Step next;

    private TokenSplit(Map<String, Integer> tokens, Step next) {
        List<String> contents = List.copyOf(tokens.keySet());
        this.trie = Trie.of(contents);
        this.tokenIds = contents.stream().mapToInt(tokens::get).toArray();
        this.next = next;
        contents.forEach(content -> startsToken[content.charAt(0)] = true);
    }

    static Step of(Map<String, Integer> tokens, Step next) {
        return tokens.isEmpty() ? next : new TokenSplit(tokens, next);
    }

    @Override
    public boolean append(char[] text, int from, int to, IntList ids) {
        int start = from;
        for (int i = from; i < to; i++) {
            long match = startsToken[text[i]] && i >= start ? trie.longest(Trie.ROOT, text, i, to) : Trie.NONE;
            if (match != Trie.NONE) {
                int id = tokenIds[Trie.idOf(match)];
                if (id == UNSURE || !next.appendAny(text, start, i, ids)) {
                    return false;
                }
                ids.add(id);
                start = Trie.endOf(match);
            }
        }
        return next.appendAny(text, start, to, ids);
    }
}
