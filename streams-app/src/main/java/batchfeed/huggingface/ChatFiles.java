package batchfeed.huggingface;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What a model's files say about conversations. */
public final class ChatFiles {
    public static final String DEFAULT = "default";
    public static final String TOOL_USE = "tool_use";

    /** The files of the templates that transformers chooses by itself, by their names. */
    public static final Map<String, String> TEMPLATES =
            Map.of(DEFAULT, "chat_template.jinja", TOOL_USE, "additional_chat_templates/tool_use.jinja");

    private static final List<String> STANDARD_TOKENS =
            List.of("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token");

    private final Path definition;
    private final TokenizerSettings settings;

    /** @param path a tokenizer.json, or a model's folder */
    public ChatFiles(Path path) {
        definition = Files.isDirectory(path) ? path.resolve(ModelFolder.DEFINITION) : path;
        settings = new TokenizerSettings(definition);
    }

    /** The source of the template of this name. Templates in files of their own put the config's out of use. */
    public Optional<String> template(String name) {
        if (TEMPLATES.values().stream().map(definition::resolveSibling).anyMatch(Files::exists)) {
            return Optional.ofNullable(TEMPLATES.get(name))
                    .map(definition::resolveSibling)
                    .filter(Files::exists)
                    .map(ModelFolder::text);
        }
        JsonNode given = settings.get("chat_template");
        JsonNode source = given.isTextual() && name.equals(DEFAULT) ? given : given.path(name);
        for (JsonNode named : given) {
            source = named.path("name").asText().equals(name) ? named.path("template") : source;
        }
        return Optional.of(source).filter(JsonNode::isTextual).map(JsonNode::asText);
    }

    /** The special tokens by their roles, such as {@code eos_token}. */
    public Map<String, String> tokens() {
        Map<String, String> tokens = new HashMap<>();
        Stream.concat(
                        settings.entries().stream()
                                .filter(entry -> entry.getKey().endsWith("_token")),
                        settings.get("extra_special_tokens").propertyStream())
                .forEach(entry -> TokenizerSettings.content(entry.getValue())
                        .ifPresent(token -> tokens.put(entry.getKey(), token)));
        return tokens;
    }

    /** The roles that the files pass over, and that the tokenizer's class in transformers may fill. */
    public List<String> unknownTokens() {
        return STANDARD_TOKENS.stream()
                .filter(role -> settings.get(role).isMissingNode()
                        && !settings.family().isOneOf(Family.GENERIC, Family.UNNAMED))
                .toList();
    }

    /** The tokens that transformers may take for plain text where a message has them. Most models have none. */
    public List<String> sanitizedTokens() {
        return !settings.get("sanitize_control_tokens").asBoolean()
                ? List.of()
                : ModelFolder.optionalObject(definition)
                        .path("added_tokens")
                        .valueStream()
                        .map(token -> token.path("content").asText())
                        .filter(token -> !token.isBlank())
                        .toList();
    }
}
