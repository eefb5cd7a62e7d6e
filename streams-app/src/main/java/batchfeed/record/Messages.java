package batchfeed.record;

import batchfeed.error.Wording;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Locale;
import java.util.Set;

/** What makes an object a message, in OpenAI's form or in ShareGPT's. */
final class Messages {
    private static final Set<String> SHARE_GPT_KEYS = Set.of("from", "value");

    private Messages() {}

    /**
     * The message in OpenAI's form.
     *
     * @param message without nulls; it may be changed
     * @throws BadSentence if it is none
     */
    static ObjectNode checked(ObjectNode message) {
        JsonNode content = message.path(isShareGpt(message) ? "value" : "content");
        if (!content.isTextual() && !content.isArray() && !content.isMissingNode() && !isToolResult(message)) {
            throw undecodable(
                    "a message's content must be text or a list of parts, not " + Wording.quote(content.toString()));
        }
        JsonNode weight = message.path("weight");
        if (!weight.isNumber() && !weight.isBoolean() && !weight.isMissingNode()) {
            throw undecodable("a message's weight must be 0 or 1, not " + Wording.quote(weight.toString()));
        }
        // Protobuf has no other way to say that there are none, and templates ask whether the key is there.
        if (message.path("tool_calls").isArray() && message.get("tool_calls").isEmpty()) {
            message.remove("tool_calls");
        }
        ObjectNode result = message.objectNode().put("role", roleOf(message));
        if (!content.isMissingNode()) {
            result.set("content", content);
        }
        return result.setAll(isShareGpt(message) ? message.remove(SHARE_GPT_KEYS) : message);
    }

    static String roleOf(JsonNode message) {
        JsonNode role = message.path(isShareGpt(message) ? "from" : "role");
        if (!role.isTextual() || role.asText().isEmpty()) {
            throw undecodable("the message " + Wording.quote(message.toString()) + " has no role"
                    + example(Field.MESSAGES.name()));
        }
        if (!isShareGpt(message)) {
            return role.asText();
        }
        return switch (role.asText().toLowerCase(Locale.ROOT)) {
            case "human", "user" -> Conversation.USER;
            case "gpt", "chatgpt", "bard", "bing", "model", "assistant" -> Conversation.ASSISTANT;
            case "system" -> "system";
            case "tool", "observation" -> "tool";
            default ->
                throw undecodable("a message is from " + Wording.quote(role.asText())
                        + ", which is none of human, gpt, system and tool; give it a \"role\" and a \"content\"");
        };
    }

    static String example(String field) {
        return field.equals(Field.TOOLS.name())
                ? "; write [{\"type\": \"function\", \"function\": {...}}]"
                : "; write [{\"role\": \"user\", \"content\": \"...\"}]";
    }

    static BadSentence undecodable(String message) {
        return new BadSentence(Reason.UNDECODABLE, message);
    }

    private static boolean isShareGpt(JsonNode message) {
        return !message.hasNonNull("role") && message.hasNonNull("from");
    }

    /** A tool may answer with any value. */
    private static boolean isToolResult(JsonNode message) {
        return Set.of("tool", "ipython", "function").contains(roleOf(message));
    }
}
