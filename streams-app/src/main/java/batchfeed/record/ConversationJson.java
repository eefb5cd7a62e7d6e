package batchfeed.record;

import batchfeed.error.Wording;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings a conversation from any form that data sets have into the one that a sentence holds. Safe on many threads. */
public final class ConversationJson {
    static final String SHARE_GPT = "conversations";
    private static final String PROMPT = "prompt";
    private static final String COMPLETION = "completion";

    /** Where a record that has no {@code messages} may have them. */
    public static final List<String> OTHER_KEYS = List.of(SHARE_GPT, PROMPT, COMPLETION);

    private static final List<Field<String>> LISTS =
            Stream.concat(Conversation.FIELDS.stream(), Stream.of(Field.TOOLS)).toList();
    private static final List<String> SCHEMA_KEYS = List.of("function", "parameters", "properties");
    private static final Logger LOG = LoggerFactory.getLogger(ConversationJson.class);
    private static final Pattern LIST_OF_OBJECTS = Pattern.compile("\\s*+\\[\\s*+['\"]?\\{");
    private static final ObjectMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(Limits.NESTING)
                            .build())
                    .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
                    .build())
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private final boolean isNamed;
    private final AtomicBoolean toldOfBoth = new AtomicBoolean();

    /** @param name the records' own for the messages */
    ConversationJson(String name) {
        isNamed = !name.equals(Field.MESSAGES.name());
    }

    List<String> otherKeys() {
        return isNamed ? List.of() : OTHER_KEYS;
    }

    /**
     * Adds a record's conversation to what has been read of it. A record with a text of its own gives what it gave
     * before there were conversations, unless the user has named the messages.
     */
    Sentence addTo(Sentence sentence, JsonNode record, @Nullable JsonNode named, @Nullable JsonNode tools) {
        JsonNode messages = isGiven(named) || isNamed ? named : record.get(SHARE_GPT);
        if (!isNamed && Conversation.hasOtherBody(sentence)) {
            if (looksLikeMessages(messages) && !toldOfBoth.getAndSet(true)) {
                LOG.warn(
                        "a record has both a text and a conversation, and the text is taken; to take the conversation, leave the text out, as with --field text=");
            }
            return sentence;
        }
        if (!isGiven(messages) && !isNamed && looksLikeMessages(record.get(PROMPT))) {
            messages = promptAndCompletion(record);
        }
        Sentence.Builder builder = sentence.toBuilder();
        return set(isGiven(messages) ? builder.text(null).segments(null) : builder, messages, tools);
    }

    /** For a sentence under our own schema, whose producer may have written any of the forms. */
    static Sentence tidied(Sentence sentence) {
        Map<Field<?>, JsonNode> lists = null;
        for (Field<String> field : LISTS) {
            if (sentence.get(field) != null) {
                lists = lists == null ? new HashMap<>() : lists;
                lists.put(field, JSON.getNodeFactory().textNode(sentence.get(field)));
            }
        }
        if (lists == null) {
            return sentence;
        }
        Sentence.Builder builder = sentence.toBuilder();
        store(lists, builder::set);
        return builder.build();
    }

    /** @param text JSON, or a list as Python prints it */
    static ArrayNode list(String name, String text) {
        return list(name, JSON.getNodeFactory().textNode(text));
    }

    private static Sentence set(Sentence.Builder builder, @Nullable JsonNode messages, @Nullable JsonNode tools) {
        Map<Field<?>, JsonNode> lists = new HashMap<>();
        lists.put(Field.MESSAGES, messages == null ? JSON.nullNode() : messages);
        lists.put(Field.TOOLS, tools == null ? JSON.nullNode() : tools);
        store(lists, builder::set);
        return builder.build();
    }

    /** Hands on each of a record's lists of messages, and its tools, as a sentence holds them; null for a blank one. */
    static void store(Map<Field<?>, JsonNode> lists, BiConsumer<Field<String>, @Nullable String> sentence) {
        Map<Field<String>, ArrayNode> parsed = new LinkedHashMap<>();
        LISTS.stream()
                .filter(lists::containsKey)
                .forEach(field -> parsed.put(field, objects(field.name(), lists.get(field))));
        // A table gives every message the keys of all, so a null in a user's shows that the nulls were filled in.
        boolean isFilled = parsed.values().stream()
                .flatMap(JsonNode::valueStream)
                .anyMatch(message -> Conversation.role(message).equals(Conversation.USER)
                        && message.valueStream().anyMatch(JsonNode::isNull));
        parsed.forEach((field, items) -> {
            boolean isTools = field.equals(Field.TOOLS);
            ArrayNode tidy = JSON.createArrayNode();
            for (JsonNode item : items) {
                ObjectNode plain = (ObjectNode) plain(isTools ? unpacked(item.deepCopy(), 1) : item, isFilled, false);
                tidy.add(isTools ? plain : Messages.checked(plain));
            }
            sentence.accept(field, (isTools ? !tidy.isEmpty() : isGiven(lists.get(field))) ? stored(tidy) : null);
        });
    }

    /** As in TRL, only the completion is learned. */
    private static ArrayNode promptAndCompletion(JsonNode record) {
        ArrayNode messages = JSON.createArrayNode();
        for (JsonNode given : objects(PROMPT, record.get(PROMPT))) {
            ObjectNode message = JSON.createObjectNode().setAll((ObjectNode) given);
            boolean isAssistant = Messages.roleOf(message).equals(Conversation.ASSISTANT);
            messages.add(isAssistant ? message.put("weight", 0) : message);
        }
        return messages.addAll(objects(COMPLETION, record.get(COMPLETION)));
    }

    private static boolean looksLikeMessages(@Nullable JsonNode value) {
        return value != null
                && (value.isTextual()
                        ? LIST_OF_OBJECTS.matcher(value.asText()).lookingAt()
                        : value.path(0).isObject() || value.path(0).asText().startsWith("{"));
    }

    private static boolean isGiven(@Nullable JsonNode value) {
        return value != null
                && !SentenceJson.isAbsent(value)
                && !(value.isTextual() && value.asText().isBlank());
    }

    /** Where a column's objects differ in shape, the datasets library keeps each as a string of JSON. */
    private static ArrayNode objects(String name, @Nullable JsonNode value) {
        ArrayNode objects = JSON.createArrayNode();
        if (value == null || !isGiven(value)) {
            return objects;
        }
        for (JsonNode item : list(name, value)) {
            JsonNode object = item.isTextual() && item.asText().startsWith("{") ? parse(name, item.asText()) : item;
            if (!object.isObject()) {
                throw Messages.undecodable("each of " + Wording.quote(name) + " must be an object, not "
                        + Wording.quote(item.toString()) + Messages.example(name));
            }
            objects.add(object);
        }
        return objects;
    }

    private static ArrayNode list(String name, JsonNode value) {
        if ((value.isTextual() ? parse(name, value.asText()) : value) instanceof ArrayNode list) {
            return list;
        }
        throw Messages.undecodable(Wording.quote(name) + " must be a list" + Messages.example(name));
    }

    /** In a CSV file, the datasets library writes a part of a tool's schema as a string where its shapes differ. */
    private static JsonNode unpacked(JsonNode schema, int depth) {
        for (String key : SCHEMA_KEYS) {
            if (schema.path(key).asText().startsWith("{") && schema instanceof ObjectNode object) {
                object.set(key, parse(key, object.get(key).asText()));
            }
        }
        if (depth < SCHEMA_KEYS.size()) {
            schema.forEach(part -> unpacked(part, depth + 1));
        }
        return schema;
    }

    private static JsonNode parse(String name, String text) {
        try {
            return JSON.readTree(text);
        } catch (JsonProcessingException notJson) {
            try {
                return PrintedValue.parse(text);
            } catch (BadSentence e) {
                throw new BadSentence(
                        e.reason(),
                        Wording.quote(name) + " is a list neither in JSON nor as Python prints one: " + e.getMessage());
            }
        }
    }

    /**
     * A copy without the nulls of absent keys, and with numbers as Python reads them.
     *
     * @param meansNulls whether it is a tool's argument or default, where a null that was not filled in is a value
     */
    private static JsonNode plain(JsonNode value, boolean isFilled, boolean meansNulls) {
        if (value.isObject()) {
            ObjectNode copy = JSON.createObjectNode();
            for (Map.Entry<String, JsonNode> entry : value.properties()) {
                String key = entry.getKey();
                boolean keepsNull = !isFilled && (meansNulls || key.equals("default"));
                if (keepsNull || !SentenceJson.isAbsent(entry.getValue())) {
                    copy.set(key, plain(entry.getValue(), isFilled, keepsNull || key.equals("arguments")));
                }
            }
            return copy;
        }
        if (value.isArray()) {
            ArrayNode copy = JSON.createArrayNode();
            value.forEach(item -> copy.add(plain(item, isFilled, meansNulls)));
            return copy;
        }
        if (value.isBinary() || (value.isFloatingPointNumber() && !Double.isFinite(value.doubleValue()))) {
            throw Messages.undecodable("the conversation holds " + Wording.quote(value.toString())
                    + ", which is neither text nor a number");
        }
        return value.isFloatingPointNumber() ? JSON.getNodeFactory().numberNode(value.doubleValue()) : value;
    }

    private static String stored(JsonNode list) {
        if (depth(list) >= Limits.NESTING) {
            throw new BadSentence(Reason.TOO_LARGE, "the conversation nests deeper than " + Limits.NESTING + " levels");
        }
        String text = list.toString();
        if (!Utf8List.isUnicode(text)) {
            throw Messages.undecodable("the conversation holds half of a surrogate pair, which is not Unicode text");
        }
        return text;
    }

    private static int depth(JsonNode value) {
        int deepest = 0;
        for (JsonNode item : value) {
            deepest = Math.max(deepest, 1 + depth(item));
        }
        return deepest;
    }
}
