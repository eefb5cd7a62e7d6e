package batchfeed.huggingface;

import batchfeed.error.UsageError;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What the files beside a tokenizer.json say about it. */
final class TokenizerSettings {
    private final Path file;
    private final ObjectNode values;
    private final Family family;

    TokenizerSettings(Path definition) {
        file = definition.resolveSibling(ModelFolder.TOKENIZER_CONFIG);
        values = ModelFolder.optionalObject(file);
        // Its successor, added_tokens_decoder, makes transformers pass over the older file.
        boolean older = !values.has("added_tokens_decoder");
        ModelFolder.optionalObject(definition.resolveSibling(ModelFolder.SPECIAL_TOKENS))
                .properties()
                .forEach(entry -> {
                    if (!values.hasNonNull(entry.getKey())
                            || (older && !entry.getValue().isNull())) {
                        values.set(entry.getKey(), entry.getValue());
                    }
                });
        ObjectNode model = ModelFolder.optionalObject(definition.resolveSibling(ModelFolder.MODEL_CONFIG));
        family = Family.of(
                Stream.of(values.path("tokenizer_class"), model.path("tokenizer_class"), model.path("model_type"))
                        .map(name -> name.asText(""))
                        .filter(name -> !name.isEmpty())
                        .findFirst()
                        .orElse(""));
    }

    Path file() {
        return file;
    }

    Family family() {
        return family;
    }

    JsonNode get(String key) {
        return values.path(key);
    }

    Set<Map.Entry<String, JsonNode>> entries() {
        return values.properties();
    }

    Optional<Boolean> flag(String key) {
        if (values.hasNonNull(key) && !get(key).isBoolean()) {
            throw new UsageError(file + ": " + key + " must be true or false");
        }
        return Optional.of(get(key)).filter(JsonNode::isBoolean).map(JsonNode::booleanValue);
    }

    /** Whether a side is the left one. */
    Optional<Boolean> left(String key) {
        if (values.hasNonNull(key) && !get(key).asText().matches("left|right")) {
            throw new UsageError(file + ": " + key + " must be \"left\" or \"right\"");
        }
        return Optional.of(get(key))
                .filter(JsonNode::isTextual)
                .map(side -> side.asText().equals("left"));
    }

    /** The token that has a role, such as {@code pad_token}. */
    Optional<String> token(String role) {
        return content(get(role));
    }

    /** Names a role's token, unless the files do. */
    void assume(String role, String token) {
        if (!values.has(role)) {
            values.put(role, token);
        }
    }

    /** A token is given as its text, or as an object with its options. */
    static Optional<String> content(JsonNode token) {
        return Optional.of(token.isObject() ? token.path("content") : token)
                .filter(JsonNode::isTextual)
                .map(JsonNode::asText);
    }
}
