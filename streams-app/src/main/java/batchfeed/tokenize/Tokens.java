package batchfeed.tokenize;

/** The tokens of one text or word list, without special tokens. Complete once its {@link Tokenizing} has finished. */
public final class Tokens {
    private static final int[] NONE = new int[0];

    /** Until then, a negative id stands for a word that the cache lacked. */
    int[] ids;

    int[] wordEnds = NONE;
    int[] offsets = NONE;

    boolean partial;

    Tokens(int[] ids) {
        this.ids = ids;
    }

    /** Straight from the engine, which gives no word ends. */
    static Tokens of(Engine engine, String text, Detail detail) {
        if (detail != Detail.OFFSETS) {
            return new Tokens(engine.ids(text));
        }
        Engine.Located located = engine.locate(text);
        Tokens tokens = new Tokens(located.ids());
        tokens.offsets = located.offsets();
        return tokens;
    }

    public int[] ids() {
        return ids;
    }

    /** Whether the text goes on past these tokens, which are as many as were asked for, or more. */
    public boolean partial() {
        return partial;
    }

    /** For each word, the place after its last token; only if words were asked for. */
    public int[] wordEnds() {
        return wordEnds;
    }

    /** Each token's start and end in code points; only if offsets were asked for. */
    public int[] offsets() {
        return offsets;
    }
}
