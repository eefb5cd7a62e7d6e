package batchfeed.task;

import batchfeed.record.BadSentence;
import batchfeed.record.Field;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import java.util.List;

/** A prompt and its answers. */
sealed interface Exchange {
    /**
     * @param wholes the prompt with each answer
     * @param isRendered whether a chat template wrote them, with their special tokens
     */
    record Texts(String prompt, List<String> wholes, boolean isRendered) {}

    /** @param end the end-of-sequence token */
    Texts texts(String end);

    /**
     * @param implicit whether a sentence without a prompt has it at the start of both its answers
     * @throws BadSentence if a part is missing
     */
    static Exchange of(Sentence sentence, List<Field<String>> answers, boolean implicit) {
        if ((sentence.text() == null && sentence.get(Field.MESSAGES) != null)
                || answers.stream().anyMatch(field -> sentence.get(field.asMessages()) != null)) {
            throw new BadSentence(Reason.UNDECODABLE, "this task takes no conversations");
        }
        List<String> texts = answers.stream()
                .map(field -> Checks.present(sentence.get(field), field.name()))
                .toList();
        return implicit && sentence.text() == null
                ? Plain.sharing(texts.get(0), texts.get(1))
                : new Plain(Checks.present(sentence.text(), "text (or prompt)"), texts);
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
        public Texts texts(String end) {
            return new Texts(
                    prompt,
                    answers.stream()
                            .map(answer -> prompt + answer + (answer.endsWith(end) ? "" : end))
                            .toList(),
                    false);
        }
    }
}
