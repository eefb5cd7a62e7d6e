package batchfeed.chat;

import batchfeed.jinja.Template;
import batchfeed.jinja.TemplateError;
import batchfeed.jinja.Values;
import batchfeed.record.BadSentence;
import batchfeed.record.Conversation;
import batchfeed.record.Reason;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Renders one conversation and variants of it, with the arguments that transformers gives a template. */
final class Renderer {
    /** For all renderings together. Each of the assistant's turns needs some, so they grow with the square. */
    private static final long MOST_STEPS = 200_000_000;

    private final Template template;
    private final Map<String, Object> arguments;
    private final List<Object> messages;
    private final LocalDate today;
    private long steps;

    Renderer(Template template, Map<String, Object> variables, Conversation conversation, LocalDate today) {
        if (conversation.messages().isEmpty()) {
            throw new BadSentence(Reason.EMPTY, "the conversation has no messages");
        }
        this.template = template;
        this.today = today;
        messages = conversation.messages().valueStream().map(Renderer::valueOf).toList();
        JsonNode tools = conversation.tools();
        arguments = new HashMap<>(variables);
        arguments.put("tools", tools == null ? Values.NONE : Values.of(tools));
        arguments.put("documents", Values.NONE);
    }

    /** Transformers offers a message's reasoning under both of the names that templates read. */
    static Object valueOf(JsonNode message) {
        for (String key : Conversation.REASONING_KEYS) {
            if (message.has(key)) {
                ObjectNode aliased = JsonNodeFactory.instance.objectNode().set("thinking", message.get(key));
                aliased.setAll((ObjectNode) message);
                return Values.of(aliased.set("reasoning_content", message.get(key)));
            }
        }
        return Values.of(message);
    }

    List<Object> messages() {
        return messages;
    }

    Template.Rendering render(List<Object> some, boolean prompts) {
        if (steps > MOST_STEPS) {
            throw new BadSentence(
                    Reason.TOO_LARGE,
                    "the conversation has too many turns to find them all in its text; post it in parts, or use a chat template with {% generation %}");
        }
        arguments.put("messages", some);
        arguments.put("add_generation_prompt", prompts);
        try {
            Template.Rendering rendering = template.render(arguments, today);
            steps += rendering.steps() + some.size(); // The variant had to be made, even if it is not read.
            return rendering;
        } catch (TemplateError e) {
            String part = some.size() == messages.size() ? "" : " on the first " + some.size() + " of the messages";
            throw new BadSentence(Reason.TEMPLATE_FAILED, "the chat template failed" + part + ": " + e.getMessage());
        }
    }
}
