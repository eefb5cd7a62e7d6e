package batchfeed.huggingface;

import batchfeed.error.UsageError;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;

/** Brings into a definition the tokens that the settings beside it add or declare special, as AutoTokenizer does. */
final class AddedTokens {
    private static final List<String> ROLES =
            List.of("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token");

    /** A feed that wrote one of these under an id of its own making would overrun the model's embeddings. */
    private static final Set<String> NEVER_INVENTED = Set.of("eos_token", "unk_token", "pad_token", "mask_token");

    private final ObjectNode definition;
    private final List<String> modelTokens;
    private final Map<String, ObjectNode> byContent = new HashMap<>();
    private final Map<String, Integer> modelIds = new HashMap<>();
    private final Set<String> special = new HashSet<>();
    private int nextId;

    /** Changes the definition. */
    AddedTokens(ObjectNode definition, List<String> modelTokens, TokenizerSettings settings) {
        this.definition = definition;
        this.modelTokens = modelTokens;
        for (String token : modelTokens) {
            modelIds.put(token, nextId++);
        }
        for (JsonNode token : definition.path("added_tokens")) {
            if (token instanceof ObjectNode object) {
                byContent.put(token.path("content").asText(), object);
                nextId = Math.max(nextId, token.path("id").asInt() + 1);
                mark(token.path("content").asText(), token.path("special").asBoolean());
            }
        }
        List<JsonNode> named = new ArrayList<>();
        ROLES.forEach(role -> named.add(settings.get(role)));
        Stream.of("additional_special_tokens", "extra_special_tokens")
                .forEach(key -> settings.get(key).forEach(named::add));
        declared(settings, named)
                .values()
                .forEach(token -> add(token, token.path("special").asBoolean()));
        for (int i = 0; i < named.size(); i++) {
            String content = TokenizerSettings.content(named.get(i)).orElse("");
            boolean mayAdd =
                    modelIds.containsKey(content) || i >= ROLES.size() || !NEVER_INVENTED.contains(ROLES.get(i));
            if (!byContent.containsKey(content) && mayAdd) {
                add(named.get(i), true);
            }
        }
    }

    /** The tokens that stand for no text. */
    Set<String> special() {
        return special;
    }

    /** The definition under {@code split_special_tokens}, in which no text matches a special token. */
    ObjectNode withSpecialTokensHidden() {
        ObjectNode hidden = definition.objectNode().setAll(definition);
        ArrayNode tokens = hidden.putArray("added_tokens");
        for (JsonNode token : definition.path("added_tokens")) {
            if (!special.contains(token.path("content").asText())) {
                tokens.add(token);
            } else if (token.path("id").asInt() >= modelTokens.size()) {
                // The library numbers these as it reads them, so each must keep its place.
                tokens.add(((ObjectNode) token.deepCopy()).put("content", "\uFDD0" + UUID.randomUUID()));
            }
        }
        return hidden;
    }

    /** The tokens of added_tokens_decoder, or else of the older added_tokens.json, by id. */
    private SortedMap<Integer, JsonNode> declared(TokenizerSettings settings, List<JsonNode> named) {
        SortedMap<Integer, JsonNode> tokens = new TreeMap<>();
        JsonNode decoder = settings.get("added_tokens_decoder");
        decoder.properties().forEach(entry -> {
            if (!entry.getKey().matches("\\d{1,9}")) {
                throw new UsageError(settings.file() + ": the keys of added_tokens_decoder must be ids");
            }
            tokens.put(Integer.valueOf(entry.getKey()), entry.getValue());
        });
        if (decoder.isMissingNode()) {
            List<String> names = named.stream()
                    .flatMap(token -> TokenizerSettings.content(token).stream())
                    .toList();
            ModelFolder.optionalObject(settings.file().resolveSibling(ModelFolder.ADDED_TOKENS)).properties().stream()
                    .filter(entry -> !byContent.containsKey(entry.getKey()))
                    .forEach(entry -> tokens.put(
                            entry.getValue().asInt(),
                            definition
                                    .objectNode()
                                    .put("content", entry.getKey())
                                    .put("special", names.contains(entry.getKey()))));
        }
        return tokens;
    }

    /** Of a token that is there, only the options that can change ids are touched, since all are in the fingerprint. */
    private void add(JsonNode given, boolean isSpecial) {
        String content = TokenizerSettings.content(given).orElse("");
        if (content.isEmpty()) {
            return;
        }
        ObjectNode token = byContent.get(content);
        if (token == null || definition.hasNonNull("normalizer")) {
            token = token != null ? token : append(content, isSpecial);
            token.put("normalized", given.path("normalized").asBoolean(!isSpecial));
        }
        for (String option : List.of("single_word", "lstrip", "rstrip")) {
            boolean value = given.path(option).asBoolean();
            if (!token.has(option) || option.equals("single_word") || !PipelineTraits.dropsSpaces(definition)) {
                token.put(option, value);
            }
        }
        mark(content, isSpecial);
    }

    private ObjectNode append(String content, boolean isSpecial) {
        Integer known = modelIds.get(content);
        ObjectNode token = definition
                .withArrayProperty("added_tokens")
                .addObject()
                .put("id", known != null ? known : nextId++)
                .put("content", content)
                .put("special", isSpecial);
        byContent.put(content, token);
        return token;
    }

    private void mark(String content, boolean isSpecial) {
        if (isSpecial) {
            special.add(content);
        }
    }
}
