package batchfeed.huggingface;

import batchfeed.primitive.IntList;
import batchfeed.tokenize.Step;
import com.fasterxml.jackson.databind.JsonNode;

/** SentencePiece's pre-tokenizer: writes a marker for each space and maybe before the text, and may split before each. */
final class Metaspace implements Step {
    private final char marker;
    private final boolean marksAll;
    private final boolean marksFirst;
    private final boolean splits;
    private final Step next;

    /** Under the scheme "first", the text must come as it was posted, so that index 0 is its start. */
    Metaspace(JsonNode step, Step next) {
        String scheme = step.path("add_prefix_space").asBoolean(true)
                ? step.path("prepend_scheme").asText("always")
                : "never";
        this.marker = step.path("replacement").asText().charAt(0);
        this.marksAll = scheme.equals("always");
        this.marksFirst = scheme.equals("first");
        this.splits = step.path("split").asBoolean(true);
        this.next = next;
    }

    @Override
    public boolean append(char[] text, int from, int to, IntList ids) {
        char[] marked = new char[1 + to - from];
        marked[0] = marker;
        boolean prepends = (marksAll || (marksFirst && from == 0)) && text[from] != ' ' && text[from] != marker;
        int start = prepends ? 0 : 1;
        for (int i = 1; i < marked.length; i++) {
            char character = text[from + i - 1];
            marked[i] = character == ' ' ? marker : character;
            if (splits && marked[i] == marker) {
                if (!next.appendAny(marked, start, i, ids)) {
                    return false;
                }
                start = i;
            }
        }
        return next.append(marked, start, marked.length, ids);
    }
}
