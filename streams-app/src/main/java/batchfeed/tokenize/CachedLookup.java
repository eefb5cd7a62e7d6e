package batchfeed.tokenize;

import batchfeed.primitive.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Looks words up in a cache, and gathers those that it lacks so that they can be tokenized in one call. */
final class CachedLookup {
    private final WordCache cache;
    private final Function<List<String>, int[][]> tokenizeEach;
    private final Map<String, Integer> missing = new LinkedHashMap<>();
    private final List<Tokens> incomplete = new ArrayList<>();
    private final IntList ids = new IntList();
    private long[] probed = {};

    CachedLookup(WordCache cache, Function<List<String>, int[][]> tokenizeEach) {
        this.cache = cache;
        this.tokenizeEach = tokenizeEach;
    }

    /** @param withWordEnds whether to tell where each stretch's tokens end */
    Tokens tokens(Stretches stretches, boolean withWordEnds) {
        if (probed.length < stretches.count()) {
            probed = new long[2 * stretches.count()];
        }
        cache.probe(stretches, probed);
        char[] text = stretches.chars();
        int[] wordEnds = withWordEnds ? new int[stretches.count()] : null;
        boolean missed = false;
        int from = 0;
        for (int i = 0; i < stretches.count(); i++) {
            int to = stretches.end(i);
            if (!cache.appendTo(ids, text, from, to, probed[i])) {
                Integer earlier = missing.putIfAbsent(new String(text, from, to - from), missing.size());
                ids.add(~(earlier == null ? missing.size() - 1 : earlier));
                missed = true;
            }
            if (wordEnds != null) {
                wordEnds[i] = ids.size();
            }
            from = to;
        }
        Tokens tokens = new Tokens(ids.toArray());
        ids.keepFirst(0);
        if (wordEnds != null) {
            tokens.wordEnds = wordEnds;
        }
        if (missed) {
            incomplete.add(tokens);
        }
        return tokens;
    }

    /** Tokenizes the missing words, and completes the tokens that wait for them. */
    void finish() {
        if (missing.isEmpty()) {
            return;
        }
        List<String> words = List.copyOf(missing.keySet());
        int[][] found = tokenizeEach.apply(words);
        for (int i = 0; i < found.length; i++) {
            cache.put(words.get(i), found[i]);
        }
        for (Tokens tokens : incomplete) {
            complete(tokens, found);
        }
        missing.clear();
        incomplete.clear();
    }

    private void complete(Tokens tokens, int[][] found) {
        int[] ends = tokens.wordEnds;
        int word = 0;
        for (int i = 0; i < tokens.ids.length; i++) {
            while (word < ends.length && ends[word] == i) {
                ends[word++] = ids.size();
            }
            int id = tokens.ids[i];
            if (id < 0) {
                ids.addAll(found[~id]);
            } else {
                ids.add(id);
            }
        }
        Arrays.fill(ends, word, ends.length, ids.size());
        tokens.ids = ids.toArray();
        ids.keepFirst(0);
    }
}
