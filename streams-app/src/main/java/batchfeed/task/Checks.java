package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.vocabulary.Vocabulary;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The checks that several tasks make of a sentence. Each throws {@link BadSentence}. */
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

    static int known(Vocabulary list, String item, String kind) {
        int id = list.id(item);
        if (id == Vocabulary.ABSENT) {
            throw new BadSentence(
                    Reason.UNKNOWN_LABEL, "the " + kind + " " + Wording.quote(item) + " is not in the feed's list");
        }
        return id;
    }

    static BadSentence tooLong(int length, FeedConfig config) {
        return new BadSentence(
                Reason.TOO_LONG,
                "the row has " + Wording.count(length, "token") + ", and max-length and batch.max-tokens allow "
                        + config.maxLength());
    }
}
