package batchfeed.chat;

import batchfeed.jinja.Template;
import batchfeed.jinja.TemplateError;
import batchfeed.jinja.Values;
import batchfeed.record.BadSentence;
import batchfeed.record.Conversation;
import batchfeed.record.Sentence.Segment;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A chat template, with the special tokens that it may name. Safe on many threads. */
public final class ChatTemplate {
    private final Template template;
    private final Map<String, Object> variables;

    /**
     * @param tokens such as {@code eos_token}
     * @param unknownTokens the names of those for which transformers may have a default of its own
     * @throws TemplateError if the source cannot be parsed
     */
    public ChatTemplate(String source, Map<String, String> tokens, List<String> unknownTokens) {
        template = Template.parse(source);
        variables = new HashMap<>(tokens);
        unknownTokens.forEach(name -> variables.put(
                name,
                new Values.Unknown(
                        "it reads " + name + "; name that token in tokenizer_config.json, or set it to null")));
    }

    /**
     * @param prompts whether to end with the generation prompt, which opens the assistant's turn
     * @throws BadSentence if the template fails on it
     */
    public String text(Conversation conversation, boolean prompts, LocalDate today) {
        Renderer renderer = new Renderer(template, variables, conversation, today);
        return renderer.render(renderer.messages(), prompts).text();
    }

    /**
     * The whole text, cut so that the assistant's turns are learned, each with what closes it.
     *
     * @throws BadSentence if the template fails on it, or if a turn's place is not certain
     */
    public List<Segment> segments(Conversation conversation, LocalDate today) {
        Turns turns = new Turns(conversation, new Renderer(template, variables, conversation, today));
        return template.marksGeneration() ? turns.asMarked() : turns.asFound();
    }
}
