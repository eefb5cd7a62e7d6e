package batchfeed.tokenize;

import batchfeed.primitive.IntList;
import batchfeed.record.Utf8List;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Looks words up in a cache, and tokenizes those that it lacks: at once if Java can, else later, in one native call. Where
 * all of them need the native library, that saves 7 of 75 microseconds on a Russian sentence.
 */
final class CachedLookup {
    private final WordCache cache;
    private final Step inJava;
    private final Function<List<String>, int[][]> tokenizeEach;
    private final Map<String, Integer> missing = new LinkedHashMap<>();
    private final List<Tokens> incomplete = new ArrayList<>();
    private final IntList ids = new IntList();
    private final IntList wordEnds = new IntList();
    private char[] chars = new char[256];
    private boolean missed;

    CachedLookup(WordCache cache, Step inJava, Function<List<String>, int[][]> tokenizeEach) {
        this.cache = cache;
        this.inJava = inJava;
        this.tokenizeEach = tokenizeEach;
    }

    /** Cuts the text as {@link WordCuts} says. */
    Tokens ofText(String text, boolean withWordEnds) {
        begin();
        char[] all = load(text);
        int length = text.length();
        for (int start = 0; start < length; ) {
            long key = ShortWords.EMPTY_KEY;
            int allBits = 0;
            int end = start;
            do {
                key = ShortWords.extend(key, all[end]);
                allBits |= all[end++];
            } while (end < length && !WordCuts.cutsAt(all, end));
            if (!cache.appendShort(ids, ShortWords.keyIfShort(key, end - start, allBits))) {
                appendOther(all, start, end);
            }
            if (withWordEnds) {
                wordEnds.add(ids.size());
            }
            start = end;
        }
        return take();
    }

    Tokens ofWords(List<String> words) {
        begin();
        for (int i = 0; i < words.size(); i++) {
            long key = words instanceof Utf8List encoded
                    ? ShortWords.keyOf(encoded.bytes(), encoded.start(i), encoded.end(i))
                    : ShortWords.keyOf(load(words.get(i)), 0, words.get(i).length());
            if (!cache.appendShort(ids, key)) {
                String word = words.get(i);
                appendOther(load(word), 0, word.length());
            }
            wordEnds.add(ids.size());
        }
        return take();
    }

    /** Tokenizes the missing words, and completes the tokens that wait for them. */
    void finish() {
        if (missing.isEmpty()) {
            return;
        }
        List<String> words = List.copyOf(missing.keySet());
        int[][] found = tokenizeEach.apply(words);
        for (int i = 0; i < found.length; i++) {
            cache.put(words.get(i).toCharArray(), 0, words.get(i).length(), found[i]);
        }
        for (Tokens tokens : incomplete) {
            complete(tokens, found);
        }
        missing.clear();
        incomplete.clear();
    }

    private void begin() {
        ids.keepFirst(0);
        wordEnds.keepFirst(0);
        missed = false;
    }

    /** An array is far quicker to read by the character than a string. */
    private char[] load(String text) {
        if (chars.length < text.length()) {
            chars = new char[Math.max(text.length(), 2 * chars.length)];
        }
        text.getChars(0, text.length(), chars, 0);
        return chars;
    }

    private void appendOther(char[] text, int from, int to) {
        if (!cache.appendLong(ids, text, from, to) && !cache.learn(inJava, ids, text, from, to)) {
            Integer earlier = missing.putIfAbsent(new String(text, from, to - from), missing.size());
            ids.add(~(earlier == null ? missing.size() - 1 : earlier));
            missed = true;
        }
    }

    private Tokens take() {
        Tokens tokens = new Tokens(ids.toArray());
        if (wordEnds.size() > 0) {
            tokens.wordEnds = wordEnds.toArray();
        }
        if (missed) {
            incomplete.add(tokens);
        }
        return tokens;
    }

    private void complete(Tokens tokens, int[][] found) {
        int[] ends = tokens.wordEnds;
        ids.keepFirst(0);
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
    }
}
