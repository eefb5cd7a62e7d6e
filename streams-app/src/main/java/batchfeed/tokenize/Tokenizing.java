package batchfeed.tokenize;

import batchfeed.primitive.IntList;
import java.util.List;

/**
 * One thread's round of tokenizing: ask for many texts, call {@link #finish()}, and only then read the tokens. Any call
 * may throw {@link batchfeed.record.BadSentence}.
 */
public final class Tokenizing {
    /** For {@code enough}: every token. */
    public static final int ALL = Integer.MAX_VALUE;

    private final Tokenizer tokenizer;
    private final Engine engine;
    private final CachedLookup texts;
    private final CachedLookup words;

    Tokenizing(Tokenizer tokenizer, Engine engine, WordCache textCache, WordCache wordCache) {
        this.tokenizer = tokenizer;
        this.engine = engine;
        this.texts = new CachedLookup(textCache, engine.inJava(), engine::idsOfEach);
        this.words = new CachedLookup(wordCache, Step.DECLINES, this::idsOfWords);
    }

    public Tokens text(String text) {
        return text(text, Detail.IDS, ALL);
    }

    /** @param enough a long text is tokenized only until it has given this many tokens */
    public Tokens text(String text, Detail detail, int enough) {
        if (text.length() <= LongText.BLOCK) {
            return block(text, detail);
        }
        return new LongText(engine, text, detail, enough).tokens(block -> now(block, detail, ALL));
    }

    /** Whether the first text has more tokens than the second, given some or all of each one's. */
    public boolean hasMore(String first, Tokens ofFirst, String second, Tokens ofSecond) {
        int limit = first.length() <= second.length() ? count(first, ofFirst, ALL) : count(second, ofSecond, ALL);
        return first.length() <= second.length()
                ? limit > count(second, ofSecond, limit)
                : count(first, ofFirst, limit + 1) > limit;
    }

    /** As {@link #text}, for a text whose {@link #partStarts} will be asked for. */
    public Tokens joined(String text, Detail detail, int enough) {
        return text(text, engine.repeatable() ? detail : Detail.OFFSETS, enough);
    }

    /**
     * Where each part of a text starts among its tokens: at the first one that the text before the part does not have.
     *
     * @param whole what {@link #joined} gave, once it is finished
     * @param places where the parts start in the text, rising
     */
    public int[] partStarts(String text, Tokens whole, int[] places) {
        return engine.repeatable()
                ? new PartStarts(this, engine, text, whole.ids).of(places)
                : PartStarts.byOffsets(text, whole.offsets, places);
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
        return words.ofWords(list);
    }

    public void finish() {
        texts.finish();
        words.finish();
    }

    /** Tokens that can be read at once. */
    Tokens now(String text, Detail detail, int enough) {
        Tokens tokens = text(text, detail, enough);
        texts.finish();
        return tokens;
    }

    /** The number of a text's tokens, or any number from {@code enough} up. */
    private int count(String text, Tokens known, int enough) {
        return known.partial && known.ids.length < enough ? now(text, Detail.IDS, enough).ids.length : known.ids.length;
    }

    private Tokens block(String text, Detail detail) {
        return detail != Detail.OFFSETS && engine.splitsAtSpaces()
                ? texts.ofText(text, detail == Detail.WORD_ENDS)
                : Tokens.of(engine, text, detail);
    }

    private int[][] idsOfWords(List<String> list) {
        int[][] ids = engine.idsOfEach(list.stream()
                .map(word -> word.length() > LongText.BLOCK ? "" : engine.asWord(word))
                .toList());
        for (int i = 0; i < ids.length; i++) {
            if (list.get(i).length() > LongText.BLOCK) {
                ids[i] = now(engine.asWord(list.get(i)), Detail.IDS, ALL).ids;
            }
            if (ids[i].length == 0) {
                ids[i] = new int[] {tokenizer.special().unknown()};
            }
        }
        return ids;
    }
}
