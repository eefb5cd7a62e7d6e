package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskKind;
import batchfeed.config.TaskRules;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The checks that several tasks make. Those of a sentence throw {@link BadSentence}. */
final class Checks {
    private Checks() {}

    static <T> T present(@Nullable T value, String field) {
        if (value == null) {
            throw new BadSentence(Reason.MISSING_FIELD, "the field " + field + " is missing");
        }
        return value;
    }

    static String text(@Nullable String value, String field) {
        String text = present(value, field);
        notEmpty(text.isBlank() ? 0 : 1, field);
        return text;
    }

    static List<String> words(Sentence sentence) {
        List<String> words = present(sentence.words(), "words");
        notEmpty(words.size(), "sentence");
        return words;
    }

    static void notEmpty(int count, String what) {
        if (count == 0) {
            throw new BadSentence(Reason.EMPTY, "the " + what + " has no words");
        }
    }

    static <T> List<T> onePerWord(@Nullable List<T> values, String field, int words) {
        List<T> list = present(values, field);
        if (list.size() != words) {
            throw new BadSentence(
                    Reason.LENGTH_MISMATCH,
                    "there must be as many " + field + " as words, not " + list.size() + " for " + words);
        }
        return list;
    }

    /** @throws BadSentence unless the number is there, and a float holds it */
    static float number(@Nullable Double value, String field) {
        float number = present(value, field).floatValue();
        if (!Float.isFinite(number)) {
            throw new BadSentence(Reason.BAD_NUMBER, field + " is " + value + ", which no float32 tensor can train on");
        }
        return number;
    }

    static BadSentence tooLong(int length, FeedConfig config) {
        return new BadSentence(
                Reason.TOO_LONG,
                "the row has " + Wording.count(length, "token") + ", and max-length and batch.max-tokens allow "
                        + config.maxLength());
    }

    /** For a task whose rows exist only for training and evaluating. */
    static TaskRules training(TaskRules rules, Settings root) {
        if (root.get("mode").choice(FeedConfig.Mode.TRAIN) == FeedConfig.Mode.INFERENCE) {
            throw root.get("mode")
                    .error(
                            "task " + root.get("task").choice(TaskKind.class)
                                    + " compares texts, so it has no inference; for single texts use task classification or causal-lm");
        }
        return rules;
    }

    /** The config's {@code vocabularies} has only these keys, and the first {@code needed} of them. */
    static void vocabularies(Settings root, List<String> keys, int needed) {
        Settings section = root.get("vocabularies").allow(keys.toArray(String[]::new));
        for (String key : keys.subList(0, needed)) {
            if (!section.get(key).isPresent()) {
                throw section.get(key)
                        .error("task " + root.get("task").choice(TaskKind.class)
                                + " needs this vocabulary: name a file for 'batchfeed vocab' to write");
            }
        }
    }
}
