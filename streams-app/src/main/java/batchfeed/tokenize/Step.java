package batchfeed.tokenize;

import batchfeed.primitive.IntList;
import org.jspecify.annotations.Nullable;

/** One step of a tokenizer that runs in Java, together with the steps after it. Safe on many threads. */
public interface Step {
    Step DECLINES = (text, from, to, ids) -> false;

    /**
     * Appends the ids of a part of the text, which is not empty.
     *
     * @return false if the ids might not be the native library's; what was appended is then of no use
     */
    boolean append(char[] text, int from, int to, IntList ids);

    /** As {@link #append}, for a part that may be empty. */
    default boolean appendAny(char[] text, int from, int to, IntList ids) {
        return from == to || append(text, from, to, ids);
    }

    /** Null if it declines, as it does an empty part. */
    default int @Nullable [] ids(char[] text, int from, int to) {
        IntList ids = new IntList();
        return from < to && append(text, from, to, ids) ? ids.toArray() : null;
    }

    /** Where the character that starts here ends, in a text whose surrogates come in pairs. */
    static int characterEnd(char[] text, int start) {
        return start + (Character.isHighSurrogate(text[start]) ? 2 : 1);
    }
}
