package batchfeed;

import ai.djl.huggingface.tokenizers.Encoding;
import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import batchfeed.tokenize.Djl;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

/** The reference for ids: a tokenizer.json run on whole texts, with none of the product's code. */
public final class PlainDjl implements AutoCloseable {
    private final HuggingFaceTokenizer tokenizer;

    public PlainDjl(Path folder) throws IOException {
        Djl.keepOffline();
        try (InputStream file = Files.newInputStream(folder.resolve("tokenizer.json"))) {
            tokenizer = HuggingFaceTokenizer.newInstance(
                    file, Map.of("truncation", "false", "padding", "false", "modelMaxLength", "10000000"));
        }
    }

    public Encoding encode(String text) {
        return tokenizer.encode(text, false, false);
    }

    public int[] ids(String text) {
        return Arrays.stream(encode(text).getIds()).mapToInt(Math::toIntExact).toArray();
    }

    @Override
    public void close() {
        tokenizer.close();
    }
}
