package batchfeed.huggingface;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.primitive.IntList;
import batchfeed.tokenize.Step;
import batchfeed.tokenize.Trie;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Byte-pair encoding. A word is first cut between any two characters that no merge joins, since neither side can then
 * affect the other. So the whole text that Llama 2 takes for one word falls into parts that are short and recur.
 */
final class Bpe implements Step {
    /** Merging takes time in the square of a part's length. */
    private static final int LONGEST_PART = 512;

    private final Trie vocabulary;
    private final Merges merges;
    private final boolean prefersWholeWords;
    private final int[] characterIds = new int[Character.MAX_VALUE + 1];
    private final int[] byteIds = new int[256];
    private final Step parts;

    /** @param cache wraps the step that merges a part */
    Bpe(JsonNode model, List<String> tokens, UnaryOperator<Step> cache) {
        vocabulary = Trie.of(tokens);
        merges = new Merges(model.path("merges"), vocabulary);
        prefersWholeWords = model.path("ignore_merges").asBoolean();
        Arrays.setAll(characterIds, character -> vocabulary.id(vocabulary.child(Trie.ROOT, (char) character)));
        boolean fallsBack = model.path("byte_fallback").asBoolean();
        Arrays.setAll(byteIds, value -> fallsBack ? vocabulary.id(byteToken(value)) : Trie.NONE);
        parts = cache.apply(this::merge);
    }

    static boolean runs(JsonNode model) {
        return model.path("dropout").asDouble() == 0
                && model.path("continuing_subword_prefix").asText("").isEmpty()
                && model.path("end_of_word_suffix").asText("").isEmpty();
    }

    /** What stands for a byte of a character that the vocabulary lacks. */
    static String byteToken(int value) {
        return "<0x" + HexFormat.of().withUpperCase().toHexDigits((byte) value) + ">";
    }

    @Override
    public boolean append(char[] text, int from, int to, IntList ids) {
        int whole = prefersWholeWords ? vocabulary.id(text, from, to) : Trie.NONE;
        if (whole != Trie.NONE) {
            ids.add(whole);
            return true;
        }
        int start = from;
        for (int i = from + 1; i < to; i++) {
            if (cutsBetween(text[i - 1], text[i])) {
                if (!parts.append(text, start, i, ids)) {
                    return false;
                }
                start = i;
            }
        }
        return parts.append(text, start, to, ids);
    }

    /** The merges see a character that falls back to bytes as the angle brackets of its byte tokens. */
    private boolean cutsBetween(char left, char right) {
        return !merges.mayJoin(
                        characterIds[left] == Trie.NONE ? '>' : left, characterIds[right] == Trie.NONE ? '<' : right)
                && !Character.isSurrogate(left)
                && !Character.isSurrogate(right);
    }

    private boolean merge(char[] text, int from, int to, IntList ids) {
        if (to - from > LONGEST_PART) {
            return false;
        }
        IntList symbols = new IntList();
        for (int start = from; start < to; ) {
            int end = Step.characterEnd(text, start);
            int id = end - start == 1 ? characterIds[text[start]] : vocabulary.id(text, start, end);
            if (id != Trie.NONE) {
                symbols.add(id);
            } else if (!appendBytes(new String(text, start, end - start), symbols)) {
                return false;
            }
            start = end;
        }
        merges.apply(symbols.toArray(), ids);
        return true;
    }

    private boolean appendBytes(String character, IntList symbols) {
        for (byte value : character.getBytes(UTF_8)) {
            int id = byteIds[Byte.toUnsignedInt(value)];
            if (id == Trie.NONE) {
                return false;
            }
            symbols.add(id);
        }
        return true;
    }
}
