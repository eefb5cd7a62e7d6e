package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.config.TokenizerConfig;
import batchfeed.ernie.ErnieEngine;
import batchfeed.ernie.SentencePieceEngine;
import batchfeed.error.UsageError;
import batchfeed.hub.ModelHub;
import batchfeed.huggingface.HuggingFaceFiles;
import batchfeed.tokenize.Tokenizer;

/** Loads the tokenizer that a config names. */
public final class Tokenizers {
    private Tokenizers() {}

    /** @throws UsageError if its files are missing or wrong */
    public static Tokenizer load(TokenizerConfig config) {
        return switch (config.type()) {
            case HUGGINGFACE ->
                HuggingFaceFiles.read(
                                config.model() != null
                                        ? new ModelHub(System.getenv()).fetch(config.model(), config.revision())
                                        : requireNonNull(config.path()))
                        .tokenizer();
            case SPACE, CHAR -> ErnieEngine.tokenizer(config);
            case SENTENCEPIECE -> SentencePieceEngine.tokenizer(config);
        };
    }
}
