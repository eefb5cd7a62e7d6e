package batchfeed.chat;

import batchfeed.jinja.Template;
import batchfeed.record.BadSentence;
import batchfeed.record.Conversation;
import batchfeed.record.Reason;
import batchfeed.record.Sentence.Segment;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * Finds the assistant's turns in a rendered conversation.
 *
 * <p>A turn starts where the messages before it end when they are rendered with the generation prompt, and it ends where
 * they end with it. That needs both texts to be beginnings of the whole, which fails where a template treats the last
 * turns specially: Qwen3 keeps their reasoning, Mistral moves the system prompt there, Phi appends an end token. Then a
 * mark is put at the end of the nearest message, and only what follows the mark is compared.
 */
final class Turns {
    private static final String MARK = "QXZMARKZXQ";
    private static final Pattern TAG = Pattern.compile("<[^<>\\s]{1,40}>");

    /** What only a last turn may end with: an end token, or the opening of a reasoning block. */
    private static final Pattern MARKUP = Pattern.compile("(?s)\\s{0,9}(<.{1,60}>\\s{0,9})?");

    private final Conversation conversation;
    private final Renderer renderer;
    private final List<Object> messages;
    private final Template.Rendering rendering;
    private final String whole;
    private final List<Segment> segments = new ArrayList<>();
    private int done;

    Turns(Conversation conversation, Renderer renderer) {
        this.conversation = conversation;
        this.renderer = renderer;
        messages = renderer.messages();
        rendering = renderer.render(messages, false);
        whole = rendering.text();
    }

    /** By the template's generation blocks. */
    List<Segment> asMarked() {
        int[] blocks = rendering.generated();
        List<Boolean> learned = conversation
                .messages()
                .valueStream()
                .filter(message -> Conversation.role(message).equals(Conversation.ASSISTANT))
                .map(Conversation::isLearned)
                .toList();
        boolean learnsAll = !learned.contains(false);
        if (!learnsAll && blocks.length != 2 * learned.size()) {
            throw new BadSentence(
                    Reason.TEMPLATE_FAILED,
                    "the chat template has not one generation block for each of the assistant's turns, so those of weight 0 cannot be told");
        }
        for (int block = 0; 2 * block < blocks.length; block++) {
            if (learnsAll || learned.get(block)) {
                learn(blocks[2 * block], blocks[2 * block + 1]);
            }
        }
        return finished();
    }

    /** A greeting that nothing has prompted is not learned. */
    List<Segment> asFound() {
        for (int turn = 1; turn < messages.size(); turn++) {
            if (Conversation.isLearned(conversation.messages().get(turn))) {
                int start = start(turn);
                int end = end(turn);
                if (start < done || end < start || endsWithItsHeader(start, end)) {
                    throw uncertain(turn);
                }
                learn(start, end);
            }
        }
        return finished();
    }

    private int start(int turn) {
        String prompt = text(messages.subList(0, turn), true);
        if (whole.startsWith(prompt)) {
            return prompt.length();
        }
        List<Object> marked = marking(turn - 1);
        String rest = afterMark(marked, false);
        String lead = afterMark(marked.subList(0, turn), true);
        int shared = shared(lead, rest);
        if (shared < shared(lead, afterMark(marked.subList(0, turn), false))) {
            throw uncertain(turn);
        }
        return placeOf(rest.substring(shared), lead.substring(shared), turn);
    }

    private int end(int turn) {
        if (turn + 1 == messages.size()) {
            return whole.length();
        }
        String answered = text(messages.subList(0, turn + 1), false);
        if (whole.startsWith(answered)) {
            return answered.length();
        }
        List<Object> terse = withoutReasoning(turn);
        answered = text(terse.subList(0, turn + 1), false);
        return whole.startsWith(answered) && text(terse, false).equals(whole) ? answered.length() : endByMark(turn);
    }

    private int endByMark(int turn) {
        List<Object> marked = marking(turn);
        String rest = afterMark(marked, false);
        String tail = afterMark(marked.subList(0, turn + 1), false);
        int shared = shared(tail, rest);
        String surplus = tail.substring(shared);
        Matcher closer = TAG.matcher(rest).region(shared, rest.length());
        boolean isClosedOtherwise = !surplus.isBlank() && closer.lookingAt() && surplus.equals(lastCloser(turn));
        int end = placeOf(rest.substring(isClosedOtherwise ? closer.end() : shared), surplus, turn);
        // Gemma 4 writes a tool's result before the content of the turn that called it.
        String next = text(marking(turn + 1), false);
        if (next.contains(MARK) && StringUtils.indexOfDifference(next, whole) < end) {
            throw uncertain(turn);
        }
        return end;
    }

    /** All that would follow a plain answer in this place, if it were the last message. */
    private String lastCloser(int turn) {
        List<Object> answered = new ArrayList<>(messages.subList(0, turn));
        answered.add(Map.of("role", Conversation.ASSISTANT, "content", MARK));
        return afterMark(answered, false);
    }

    /** A template that always appends the generation prompt would have that learned as the last turn's end. */
    private boolean endsWithItsHeader(int start, int end) {
        int same = 0;
        while (same < Math.min(start, end - start) && whole.charAt(start - 1 - same) == whole.charAt(end - 1 - same)) {
            same++;
        }
        return whole.substring(end - same, end).contains(Conversation.ASSISTANT);
    }

    /** @param surplus what the shorter conversation has there instead */
    private int placeOf(String ending, String surplus, int turn) {
        if (whole.contains(MARK)
                || !whole.endsWith(ending)
                || !MARKUP.matcher(surplus).matches()) {
            throw uncertain(turn);
        }
        return whole.length() - ending.length();
    }

    private List<Object> marking(int place) {
        ObjectNode message = conversation.messages().get(place).deepCopy();
        JsonNode content = message.path("content");
        JsonNode lastPart = content.path(content.size() - 1);
        if (lastPart.path("text").isTextual()) {
            ((ObjectNode) lastPart).put("text", lastPart.get("text").asText() + MARK);
        } else if (content.isTextual() || content.isMissingNode()) {
            message.put("content", content.asText() + MARK);
        }
        List<Object> marked = new ArrayList<>(messages);
        marked.set(place, Renderer.valueOf(message));
        return marked;
    }

    private List<Object> withoutReasoning(int last) {
        List<Object> terse = new ArrayList<>(messages);
        for (int place = 0; place <= last; place++) {
            ObjectNode message = JsonNodeFactory.instance.objectNode();
            message.setAll((ObjectNode) conversation.messages().get(place));
            if (message.remove(Conversation.REASONING_KEYS).size()
                    < conversation.messages().get(place).size()) {
                terse.set(place, Renderer.valueOf(message));
            }
        }
        return terse;
    }

    private String text(List<Object> some, boolean prompts) {
        return renderer.render(some, prompts).text();
    }

    /** All of the text, if the template leaves the mark out. */
    private String afterMark(List<Object> marked, boolean prompts) {
        String text = text(marked, prompts);
        return text.contains(MARK) ? StringUtils.substringAfterLast(text, MARK) : text;
    }

    /** How long a beginning they share, without half a tag: {@code <think>} and {@code <tool_call>} share nothing. */
    private static int shared(String first, String second) {
        int length = StringUtils.indexOfDifference(first, second);
        if (length < 0 || length == first.length()) {
            return first.length();
        }
        int opening = first.lastIndexOf('<', length - 1);
        Matcher tag = TAG.matcher(first).region(Math.max(0, opening), first.length());
        return tag.lookingAt() && tag.end() > length ? tag.start() : length;
    }

    private void learn(int start, int end) {
        segments.add(new Segment(whole.substring(done, start), false));
        segments.add(new Segment(whole.substring(start, end), true));
        done = end;
    }

    private List<Segment> finished() {
        segments.add(new Segment(whole.substring(done), false));
        return segments.stream().filter(segment -> !segment.text().isEmpty()).toList();
    }

    private static BadSentence uncertain(int turn) {
        return new BadSentence(
                Reason.TEMPLATE_FAILED,
                "it is not certain where the chat template puts message " + turn
                        + " (counted from 0); set chat-template to"
                        + " one that marks the assistant's turns with {% generation %}");
    }
}
