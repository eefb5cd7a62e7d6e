package batchfeed.huggingface;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/**
 * Shows what steps of the native library do to a text, by running them before a model that makes a token of each byte.
 * The steps in Java learn their characters from it, so it does not matter which version of Unicode each side knows.
 */
final class Probe {
    private final NativeTokenizer tokenizer;

    private Probe(ObjectNode definition) {
        ObjectNode model = definition.putObject("model").put("type", "BPE").put("byte_fallback", true);
        model.putArray("merges");
        ObjectNode vocabulary = model.putObject("vocab");
        for (int value = 0; value < 256; value++) {
            vocabulary.put(Bpe.byteToken(value), value);
        }
        tokenizer = new NativeTokenizer(definition.toString());
    }

    static Probe ofNormalizers(List<? extends JsonNode> steps) {
        ObjectNode definition = ModelFolder.JSON.createObjectNode();
        definition
                .putObject("normalizer")
                .put("type", "Sequence")
                .putArray("normalizers")
                .addAll(steps);
        return new Probe(definition);
    }

    static Probe ofPreTokenizer(JsonNode step) {
        return new Probe(ModelFolder.JSON.createObjectNode().set("pre_tokenizer", step));
    }

    String normalize(String text) {
        int[] ids = tokenizer.ids(text);
        byte[] bytes = new byte[ids.length];
        for (int i = 0; i < ids.length; i++) {
            bytes[i] = (byte) ids[i];
        }
        return new String(bytes, UTF_8);
    }

    int countWords(String text) {
        return tokenizer.countWords(text);
    }
}
