package batchfeed.tokenize;

import java.util.List;

/** One way of cutting text into ids, with no special tokens added and no cache. Safe on many threads. */
public interface Engine {
    /** Ids, and each one's start and end in code points. */
    record Located(int[] ids, int[] offsets) {}

    int[] ids(String text);

    /** Each text on its own, in as few native calls as the engine can. */
    default int[][] idsOfEach(List<String> texts) {
        return texts.stream().map(this::ids).toArray(int[][]::new);
    }

    /** Gives the same ids with no native call, or declines. */
    default Step inJava() {
        return Step.DECLINES;
    }

    /** Only if {@link #locates()}. */
    Located locate(String text);

    default boolean locates() {
        return true;
    }

    /** Whether the same text always gives the same ids. */
    default boolean repeatable() {
        return true;
    }

    /** Whether a text's ids are those of its words, cut before each space that follows a visible character. */
    boolean splitsAtSpaces();

    /** The longest text, in UTF-8, that it takes at once without using too much memory. */
    default int mostBytes() {
        return Integer.MAX_VALUE;
    }

    /** Whether a text's later tokens are the same when it is tokenized from somewhere in its middle. */
    default boolean resumes() {
        return repeatable();
    }

    /** Whether text that is far away has no say in the boundary between these neighbouring tokens. */
    default boolean breaksBetween(int left, int right) {
        return true;
    }

    /** What to tokenize for a word that stands alone. */
    default String asWord(String word) {
        return word;
    }
}
