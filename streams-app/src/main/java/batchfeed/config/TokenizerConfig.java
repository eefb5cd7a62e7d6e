package batchfeed.config;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code tokenizer:} section.
 *
 * @param revision the model's branch, tag or commit
 * @param sentencePieceSpelling whether a char tokenizer marks a word's first piece rather than its later ones
 */
public record TokenizerConfig(
        Type type,
        @Nullable Path path,
        @Nullable String model,
        @Nullable Path vocabulary,
        @Nullable Path dictionary,
        boolean lowercase,
        boolean sentencePieceSpelling,
        String revision) {

    private static final String MAIN = "main";

    /** For a model's main branch, or for files. */
    public TokenizerConfig(
            Type type,
            @Nullable Path path,
            @Nullable String model,
            @Nullable Path vocabulary,
            @Nullable Path dictionary,
            boolean lowercase,
            boolean sentencePieceSpelling) {
        this(type, path, model, vocabulary, dictionary, lowercase, sentencePieceSpelling, MAIN);
    }

    public enum Type {
        HUGGINGFACE,
        SPACE,
        CHAR,
        SENTENCEPIECE
    }

    private enum Pieces {
        WORDPIECE,
        SENTENCEPIECE
    }

    static TokenizerConfig read(Settings section) {
        section.allow("type", "path", "model", "revision", "vocabulary", "dictionary", "lowercase", "pieces");
        Type type = section.get("type").choice(Type.HUGGINGFACE);
        List<String> keys = switch (type) {
            case HUGGINGFACE -> List.of("path", "model", "revision");
            case SPACE -> List.of("vocabulary", "lowercase");
            case CHAR -> List.of("vocabulary", "lowercase", "pieces");
            case SENTENCEPIECE -> List.of("path", "vocabulary", "dictionary", "lowercase");
        };
        section.entries().forEach((key, value) -> {
            if (!key.equals("type") && !keys.contains(key)) {
                throw value.error("a " + Settings.nameOf(type) + " tokenizer takes only " + String.join(", ", keys)
                        + "; remove this key, or change tokenizer.type");
            }
        });
        Settings model = section.get("model");
        if (type == Type.HUGGINGFACE && section.get("path").isPresent() == model.isPresent()) {
            throw section.error("give either 'path: tokenizer.json' or 'model: google-bert/bert-base-cased'");
        }
        if (type != Type.HUGGINGFACE && !section.get(keys.get(0)).isPresent()) {
            throw section.get(keys.get(0)).error("a " + Settings.nameOf(type) + " tokenizer needs this file");
        }
        if (model.isPresent() && !model.string().matches("\\w[\\w.-]*(/\\w[\\w.-]*)?")) {
            throw model.error("expected a name such as google-bert/bert-base-cased; for a file, use 'path'");
        }
        Settings revision = section.get("revision");
        if (revision.isPresent() && !model.isPresent()) {
            throw revision.error("only a 'model' has revisions; remove this key");
        }
        if (revision.isPresent() && !revision.string().matches("\\w[\\w.+-]*(/\\w[\\w.+-]*)*")) {
            throw revision.error("expected a branch, a tag or a commit's hash");
        }
        return new TokenizerConfig(
                type,
                section.get("path").optional(Settings::path),
                model.optional(Settings::string),
                section.get("vocabulary").optional(Settings::path),
                section.get("dictionary").optional(Settings::path),
                section.get("lowercase").bool(true),
                section.get("pieces").choice(Pieces.WORDPIECE) == Pieces.SENTENCEPIECE,
                revision.isPresent() ? revision.string() : MAIN);
    }
}
