package batchfeed.tokenize;

import batchfeed.vocabulary.Vocabulary;

/** A loaded tokenizer with its caches. Safe on many threads, each with a {@link Tokenizing} of its own. */
public final class Tokenizer {
    /** Where the model's own tokenizer truncates and pads. */
    public record Sides(boolean truncatesLeft, boolean padsLeft) {}

    private final Engine engine;
    private final SpecialTokens special;
    private final Vocabulary vocabulary;
    private final String digest;
    private final Sides sides;
    private final boolean marksLaterPieces;
    private final WordCache textCache = new WordCache(WordCache.USUAL_BITS);
    private final WordCache wordCache = new WordCache(WordCache.USUAL_BITS);

    public Tokenizer(Engine engine, SpecialTokens special, Vocabulary vocabulary, String digest) {
        this(engine, special, vocabulary, digest, new Sides(false, false));
    }

    public Tokenizer(Engine engine, SpecialTokens special, Vocabulary vocabulary, String digest, Sides sides) {
        this.sides = sides;
        this.engine = engine;
        this.special = special;
        this.vocabulary = vocabulary;
        this.digest = digest;
        this.marksLaterPieces = vocabulary.id("##s") != Vocabulary.ABSENT;
    }

    public Tokenizing begin() {
        return new Tokenizing(this, engine, textCache, wordCache);
    }

    public SpecialTokens special() {
        return special;
    }

    public Sides sides() {
        return sides;
    }

    public boolean givesOffsets() {
        return engine.locates();
    }

    public String token(int id) {
        return vocabulary.item(id);
    }

    /** Going by its text: WordPiece marks a word's later pieces, SentencePiece and byte-level BPE its first. */
    public boolean startsWord(int id) {
        String token = token(id);
        return marksLaterPieces ? !token.startsWith("##") : !token.isEmpty() && "▁ĠĊĉ".indexOf(token.charAt(0)) >= 0;
    }

    /** One more than the highest id. */
    public int size() {
        return vocabulary.items().size();
    }

    /** Changes when any text could get other ids. */
    public String digest() {
        return digest;
    }
}
