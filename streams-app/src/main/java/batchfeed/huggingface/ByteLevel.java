package batchfeed.huggingface;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.tokenize.Step;
import com.fasterxml.jackson.databind.JsonNode;

/** GPT-2's pre-tokenizer, which ends by writing each byte of a word as one character. */
final class ByteLevel {
    /** A byte stands for itself if that is a visible character, else for the next free letter from U+0100. */
    private static final char[] ALPHABET = alphabet();

    private ByteLevel() {}

    /** The part that adds a space and finds the words. */
    static Step words(JsonNode step, Step next) {
        Step split = step.path("use_regex").asBoolean(true) ? new PatternSplit(PatternSplit.Pattern.GPT2, next) : next;
        if (!step.path("add_prefix_space").asBoolean(true)) {
            return split;
        }
        Step spaced = Normalizers.prepend(" ").before(split);
        return (text, from, to, ids) -> (text[from] == ' ' ? split : spaced).append(text, from, to, ids);
    }

    static Step bytes(Step next) {
        return (text, from, to, ids) -> {
            byte[] bytes = new String(text, from, to - from).getBytes(UTF_8);
            char[] written = new char[bytes.length];
            for (int i = 0; i < bytes.length; i++) {
                written[i] = ALPHABET[Byte.toUnsignedInt(bytes[i])];
            }
            return next.append(written, 0, written.length, ids);
        };
    }

    private static char[] alphabet() {
        char[] alphabet = new char[256];
        char substitute = 0x100;
        for (char value = 0; value < alphabet.length; value++) {
            boolean visible = (value > ' ' && value <= '~') || (value > 0xA0 && value != 0xAD);
            alphabet[value] = visible ? value : substitute++;
        }
        return alphabet;
    }
}
