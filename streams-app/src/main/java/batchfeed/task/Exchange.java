package batchfeed.task;

import batchfeed.record.BadSentence;
import batchfeed.record.Conversation;
import batchfeed.record.Field;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A prompt and its answers. */
sealed interface Exchange {
    String PROMPT = "text (or prompt)";

    /**
     * @param wholes the prompt with each answer
     * @param isRendered whether a chat template wrote them, with their special tokens
     */
    record Texts(String prompt, List<String> wholes, boolean isRendered) {}

    /** @param end the end-of-sequence token */
    Texts texts(String end, Chats chats);

    /**
     * @param implicit whether plain answers with no prompt both begin with it
     * @throws BadSentence if a part is missing
     */
    static Exchange of(Sentence sentence, List<Field<String>> answers, boolean implicit) {
        if (Conversation.of(sentence) != null
                || answers.stream().anyMatch(field -> sentence.get(field.asMessages()) != null)) {
            return Chat.of(sentence, answers);
        }
        List<String> texts = answers.stream()
                .map(field -> Checks.present(sentence.get(field), field.name()))
                .toList();
        return implicit && sentence.text() == null
                ? Plain.sharing(texts.get(0), texts.get(1))
                : new Plain(Checks.present(sentence.text(), PROMPT), texts);
    }

    record Plain(String prompt, List<String> answers) implements Exchange {
        /** As TRL's extract_prompt: each answer keeps a character at least, and the space before its first word. */
        static Plain sharing(String first, String second) {
            Checks.notEmpty(Math.min(first.length(), second.length()), "answer");
            int last = Math.min(first.length(), second.length()) - 1;
            int cut = 0;
            while (cut < last && first.charAt(cut) == second.charAt(cut)) {
                cut++;
            }
            boolean differs = first.charAt(cut) != second.charAt(cut);
            cut -= Character.isLowSurrogate(first.charAt(cut)) ? 1 : 0;
            cut -= differs && cut > 0 && first.charAt(cut - 1) == ' ' ? 1 : 0;
            return new Plain(first.substring(0, cut), List.of(first.substring(cut), second.substring(cut)));
        }

        @Override
        public Texts texts(String end, Chats chats) {
            return new Texts(
                    prompt,
                    answers.stream()
                            .map(answer -> prompt + answer + (answer.endsWith(end) ? "" : end))
                            .toList(),
                    false);
        }
    }

    record Chat(
            List<JsonNode> prompt,
            List<List<JsonNode>> answers,
            @Nullable ArrayNode tools) implements Exchange {
        static Chat of(Sentence sentence, List<Field<String>> fields) {
            String stored = sentence.get(Field.TOOLS);
            ArrayNode tools = stored == null ? null : Conversation.parse(stored);
            Conversation own = Conversation.of(sentence);
            List<JsonNode> prompt =
                    own != null ? own.messages().valueStream().toList() : said(Conversation.USER, sentence.text());
            List<List<JsonNode>> answers = new ArrayList<>();
            for (Field<String> field : fields) {
                String messages = sentence.get(field.asMessages());
                answers.add(
                        messages == null
                                ? said(Conversation.ASSISTANT, sentence.get(field))
                                : Conversation.parse(messages).valueStream().toList());
            }
            if (fields.size() == 1 && answers.get(0).isEmpty() && own != null) {
                return logged(prompt, tools);
            }
            for (int place = 0; place < fields.size(); place++) {
                Checks.present(
                        answers.get(place).isEmpty() ? null : answers,
                        fields.get(place).name());
            }
            if (fields.size() == 2 && areWhole(answers, own == null ? List.of() : prompt)) {
                return sharing(answers, tools);
            }
            return new Chat(Checks.present(prompt.isEmpty() ? null : prompt, PROMPT), answers, tools);
        }

        /** Data sets of whole conversations often repeat the prompt in a column of its own. */
        private static boolean areWhole(List<List<JsonNode>> answers, List<JsonNode> prompt) {
            JsonNode first = answers.get(0).get(0);
            return first.equals(answers.get(1).get(0))
                    && !Conversation.role(first).equals(Conversation.ASSISTANT)
                    && (prompt.isEmpty() || first.equals(prompt.get(0)));
        }

        /** As TRL's extract_prompt: each answer keeps a message at least. */
        private static Chat sharing(List<List<JsonNode>> both, @Nullable ArrayNode tools) {
            int last = Math.min(both.get(0).size(), both.get(1).size()) - 1;
            int cut = IntStream.range(0, last)
                    .filter(place -> !both.get(0).get(place).equals(both.get(1).get(place)))
                    .findFirst()
                    .orElse(last);
            return cut(both, cut, tools);
        }

        /** The answer is all that follows the user's last message. */
        private static Chat logged(List<JsonNode> messages, @Nullable ArrayNode tools) {
            int cut = 1 + messages.stream().map(Conversation::role).toList().lastIndexOf(Conversation.USER);
            if (cut == messages.size()) {
                throw new BadSentence(
                        Reason.MISSING_FIELD,
                        "the field target (or completion) is missing, and the messages end with no answer");
            }
            return cut(List.of(messages), cut, tools);
        }

        private static Chat cut(List<List<JsonNode>> wholes, int place, @Nullable ArrayNode tools) {
            if (place == 0) {
                throw new BadSentence(Reason.MISSING_FIELD, "the messages have no prompt that an answer follows");
            }
            return new Chat(
                    wholes.get(0).subList(0, place),
                    wholes.stream()
                            .map(whole -> whole.subList(place, whole.size()))
                            .toList(),
                    tools);
        }

        private static List<JsonNode> said(String role, @Nullable String text) {
            return text == null
                    ? List.of()
                    : List.of(JsonNodeFactory.instance
                            .objectNode()
                            .put("role", role)
                            .put("content", text));
        }

        @Override
        public Texts texts(String end, Chats chats) {
            return new Texts(
                    chats.text(followedBy(List.of()), true),
                    answers.stream()
                            .map(answer -> chats.text(followedBy(answer), false))
                            .toList(),
                    true);
        }

        private Conversation followedBy(List<JsonNode> answer) {
            return new Conversation(
                    JsonNodeFactory.instance.arrayNode().addAll(prompt).addAll(answer), tools);
        }
    }
}
