package batchfeed.huggingface;

import batchfeed.tokenize.Step;
import org.jspecify.annotations.Nullable;

/** A step that makes one text of another, as a normalizer does. */
interface Rewrite {
    /** Null to decline the text. */
    char @Nullable [] apply(char[] text, int from, int to);

    default Step before(Step next) {
        return (text, from, to, ids) -> {
            char[] result = apply(text, from, to);
            return result != null && next.appendAny(result, 0, result.length, ids);
        };
    }
}
