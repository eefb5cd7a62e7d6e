package batchfeed.record;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A sentence's messages and tools, parsed. Each message is an object with a role. */
public record Conversation(ArrayNode messages, @Nullable ArrayNode tools) {
    public static final String USER = "user";
    public static final String ASSISTANT = "assistant";

    /** Those that hold messages. */
    static final List<Field<String>> FIELDS =
            List.of(Field.MESSAGES, Field.TARGET_MESSAGES, Field.CHOSEN_MESSAGES, Field.REJECTED_MESSAGES);

    /** The names that a message's reasoning goes by, the usual one first. */
    public static final List<String> REASONING_KEYS = List.of("reasoning_content", "thinking", "reasoning");

    /** The keys of a message, or of a part of its content, that hold language. */
    private static final List<String> TEXT_KEYS =
            Stream.concat(REASONING_KEYS.stream(), Stream.of("content", "text")).toList();

    /** Null if the sentence has no messages, or has a text or segments, which go first. */
    public static @Nullable Conversation of(Sentence sentence) {
        String messages = sentence.get(Field.MESSAGES);
        String tools = sentence.get(Field.TOOLS);
        return messages == null || hasOtherBody(sentence)
                ? null
                : new Conversation(parse(messages), tools == null ? null : parse(tools));
    }

    /** The same sentence, with the texts of the roles that pass changed. */
    public static Sentence withTexts(Sentence sentence, Predicate<String> roles, UnaryOperator<String> change) {
        Sentence changed = sentence;
        for (Field<String> field : FIELDS) {
            String stored = sentence.get(field);
            if (stored != null) {
                ArrayNode messages = parse(stored);
                eachText(
                        messages,
                        roles,
                        (holder, key) ->
                                holder.put(key, change.apply(holder.get(key).asText())));
                changed = changed.toBuilder().set(field, messages.toString()).build();
            }
        }
        return changed;
    }

    /** What the roles that pass have said. */
    public static List<String> texts(Sentence sentence, Field<?> field, Predicate<String> roles) {
        List<String> texts = new ArrayList<>();
        if (sentence.get(field) instanceof String stored) {
            eachText(
                    parse(stored),
                    roles,
                    (holder, key) -> texts.add(holder.get(key).asText()));
        }
        return texts;
    }

    /** A missing node if there are no messages. */
    public JsonNode last() {
        return messages.path(messages.size() - 1);
    }

    public static String role(JsonNode message) {
        return message.path("role").asText();
    }

    /** Whether it is the assistant's, with no weight of 0. */
    public static boolean isLearned(JsonNode message) {
        return role(message).equals(ASSISTANT) && message.path("weight").asDouble(1) != 0;
    }

    static boolean hasOtherBody(Sentence sentence) {
        String text = sentence.text();
        List<Sentence.Segment> segments = sentence.segments();
        return (text != null && !text.isBlank()) || (segments != null && !segments.isEmpty());
    }

    public static ArrayNode parse(String stored) {
        return ConversationJson.list(Field.MESSAGES.name(), stored);
    }

    private static void eachText(ArrayNode messages, Predicate<String> roles, BiConsumer<ObjectNode, String> action) {
        for (JsonNode message : messages) {
            if (roles.test(role(message))) {
                eachText(message, action);
                message.path("content").forEach(part -> eachText(part, action));
            }
        }
    }

    private static void eachText(JsonNode holder, BiConsumer<ObjectNode, String> action) {
        for (String key : TEXT_KEYS) {
            if (holder.path(key).isTextual()) {
                action.accept((ObjectNode) holder, key);
            }
        }
    }
}
