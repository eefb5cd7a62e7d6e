package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.config.TokenizerConfig;
import batchfeed.ernie.ErnieEngine;
import batchfeed.ernie.SentencePieceEngine;
import batchfeed.error.UsageError;
import batchfeed.hub.ModelHub;
import batchfeed.huggingface.HuggingFaceFiles;
import batchfeed.tokenize.Tokenizer;
import java.nio.file.Path;

/** Loads the tokenizer that a config names. */
public final class Tokenizers {
    private Tokenizers() {}

    /** @throws UsageError if its files are missing or wrong */
    public static Tokenizer load(TokenizerConfig config) {
        return switch (config.type()) {
            case HUGGINGFACE -> HuggingFaceFiles.read(files(config)).tokenizer();
            case SPACE, CHAR -> ErnieEngine.tokenizer(config);
            case SENTENCEPIECE -> SentencePieceEngine.tokenizer(config);
        };
    }

    /** Of a Hugging Face tokenizer, which is downloaded if need be. */
    static Path files(TokenizerConfig config) {
        return config.model() != null
                ? new ModelHub(System.getenv()).fetch(config.model(), config.revision())
                : requireNonNull(config.path());
    }
}
