package batchfeed.tokenize;

import batchfeed.primitive.IntList;
import java.util.List;

/** One thread's round of tokenizing: ask for many texts, call {@link #finish()}, and only then read the tokens. */
public final class Tokenizing {
    private final Tokenizer tokenizer;
    private final Engine engine;
    private final CachedLookup stretches;
    private final CachedLookup words;
    private final Stretches sentence = new Stretches();

    Tokenizing(Tokenizer tokenizer, Engine engine, WordCache stretchCache, WordCache wordCache) {
        this.tokenizer = tokenizer;
        this.engine = engine;
        this.stretches = new CachedLookup(stretchCache, engine::idsOfEach);
        this.words = new CachedLookup(wordCache, this::idsOfWords);
    }

    public Tokens text(String text) {
        return engine.splitsAtSpaces() ? stretches.tokens(sentence.ofText(text), false) : new Tokens(engine.ids(text));
    }

    /** As {@link #text}, with the places where a space ends a word, if this tokenizer cuts there. */
    public Tokens textWithWordEnds(String text) {
        return engine.splitsAtSpaces() ? stretches.tokens(sentence.ofText(text), true) : text(text);
    }

    /** As {@link #text}, with offsets. These bypass the cache. */
    public Tokens textWithOffsets(String text) {
        Engine.Located located = engine.locate(text);
        Tokens tokens = new Tokens(located.ids());
        tokens.offsets = located.offsets();
        return tokens;
    }

    /** Tokenizes each word on its own. One that gives no token becomes the unknown token. */
    public Tokens words(List<String> list) {
        if (!engine.repeatable()) {
            IntList ids = new IntList();
            IntList ends = new IntList();
            for (int[] pieces : idsOfWords(list)) {
                ids.addAll(pieces);
                ends.add(ids.size());
            }
            Tokens tokens = new Tokens(ids.toArray());
            tokens.wordEnds = ends.toArray();
            return tokens;
        }
        return words.tokens(sentence.ofWords(list), true);
    }

    public void finish() {
        stretches.finish();
        words.finish();
    }

    private int[][] idsOfWords(List<String> list) {
        int[][] ids = engine.idsOfEach(list.stream().map(engine::asWord).toList());
        for (int i = 0; i < ids.length; i++) {
            if (ids[i].length == 0) {
                ids[i] = new int[] {tokenizer.special().unknown()};
            }
        }
        return ids;
    }
}
