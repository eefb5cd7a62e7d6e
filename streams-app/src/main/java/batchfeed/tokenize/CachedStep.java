package batchfeed.tokenize;

import batchfeed.primitive.IntList;

/**
 * A word cache before a step, for a tokenizer whose text cannot be cut into words until it is normalized. It halves the
 * time to tokenize English documents with Mistral's vocabulary.
 */
public final class CachedStep implements Step {
    private final WordCache cache = new WordCache(WordCache.USUAL_BITS);
    private final Step next;

    public CachedStep(Step next) {
        this.next = next;
    }

    @Override
    public boolean append(char[] text, int from, int to, IntList ids) {
        return cache.appendTo(ids, text, from, to) || cache.learn(next, ids, text, from, to);
    }
}
