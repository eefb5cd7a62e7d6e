package batchfeed.huggingface;

import batchfeed.primitive.IntList;
import batchfeed.tokenize.Step;
import com.fasterxml.jackson.databind.JsonNode;

/** A pre-tokenizer that looks at each character alone, and keeps it in its word, drops it, or makes it a word. */
final class CharacterSplit implements Step {
    // The number of words that the character makes of two letters around it; 2 if it is dropped.
    private static final int IN_WORD = 1;
    private static final int ISOLATED = 3;

    private final CharacterKinds kinds;
    private final Step next;

    CharacterSplit(JsonNode step, Step next) {
        Probe probe = Probe.ofPreTokenizer(step);
        this.kinds = new CharacterKinds(character -> probe.countWords("a" + character + "a"));
        this.next = next;
    }

    static boolean runs(JsonNode step) {
        return switch (PipelineTraits.type(step)) {
            case "BertPreTokenizer", "WhitespaceSplit" -> true;
            case "Digits" -> step.path("individual_digits").asBoolean();
            case "Punctuation" -> step.path("behavior").asText("Isolated").equals("Isolated");
            default -> false;
        };
    }

    @Override
    public boolean append(char[] text, int from, int to, IntList ids) {
        int start = from;
        for (int i = from; i < to; i++) {
            int kind = i < start ? IN_WORD : kinds.at(text, i);
            if (kind != IN_WORD) {
                int end = Step.characterEnd(text, i);
                if (!next.appendAny(text, start, i, ids) || (kind == ISOLATED && !next.append(text, i, end, ids))) {
                    return false;
                }
                start = end;
            }
        }
        return next.appendAny(text, start, to, ids);
    }
}
