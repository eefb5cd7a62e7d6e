package batchfeed.tokenize;

/** What is wanted of a text's {@link Tokens} beside their ids. */
public enum Detail {
    IDS,
    /** The places where a space ends a word, if the tokenizer cuts there. */
    WORD_ENDS,
    /** These bypass the cache. */
    OFFSETS
}
