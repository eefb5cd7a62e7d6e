package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.TaskRules;
import batchfeed.config.TokenizerConfig;
import batchfeed.ernie.ErnieEngine;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Field;
import batchfeed.record.LabelNumbers;
import batchfeed.record.Reason;
import batchfeed.vocabulary.Census;
import batchfeed.vocabulary.ListForm;
import batchfeed.vocabulary.Tally;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What several tasks count for {@code vocab}. */
final class Counts {
    private static final int LONGEST_CUT_WORD = 100;

    private Counts() {}

    static void checkLengths(FeedConfig config, Census census) {
        Field<?> labels = config.rules().labelField();
        if (labels != null && config.rules().knows(Field.WORDS)) {
            census.onEach(sentence -> {
                List<String> words = sentence.words();
                if (words != null
                        && sentence.get(labels) instanceof List<?> perWord
                        && perWord.size() != words.size()) {
                    throw new BadSentence(
                            Reason.LENGTH_MISMATCH,
                            "it has " + Wording.count(words.size(), "word") + " and "
                                    + Wording.count(perWord.size(), "label"));
                }
            });
        }
    }

    static void labels(FeedConfig config, Census census) {
        Field<?> field = config.rules().labelField();
        if (config.labels() != null && field != null) {
            Tally labels = census.list("labels", config.labels().file(), ListForm.LABELS);
            String ignored = config.ignoreTag();
            boolean numbered = config.numberedLabels();
            census.onEach(sentence -> each(sentence.get(field))
                    .filter(name -> !name.equals(ignored))
                    .map(LabelNumbers::plain)
                    .filter(name -> !name.equals(ignored) && !(numbered && LabelNumbers.isNumber(name)))
                    .forEach(labels::require));
        }
    }

    static void modelTokens(FeedConfig config, Census census) {
        TokenizerConfig tokenizer = config.tokenizer();
        if (tokenizer == null
                || (tokenizer.type() != TokenizerConfig.Type.SPACE && tokenizer.type() != TokenizerConfig.Type.CHAR)) {
            return;
        }
        Tally tokens = census.list("vocabulary", tokenizer.vocabulary(), ListForm.MODEL);
        Consumer<String> counter = tokenizer.type() == TokenizerConfig.Type.SPACE
                ? tokens::count
                : word -> countPieces(tokens, word, tokenizer.sentencePieceSpelling());
        List<Field<?>> fields = config.rules().fields(TaskRules.Role.values());
        census.onEach(sentence -> fields.stream()
                .flatMap(field -> sentence.texts(field).stream())
                .forEach(text -> ErnieEngine.words(tokenizer, text).forEach(counter)));
    }

    /** A field's one name, or each of its names. */
    static Stream<String> each(@Nullable Object value) {
        return (value instanceof List<?> items ? items.stream() : Stream.ofNullable(value)).map(String::valueOf);
    }

    private static void countPieces(Tally tokens, String word, boolean marksFirst) {
        String first = marksFirst ? "▁" : "";
        if (word.length() <= LONGEST_CUT_WORD) {
            tokens.count(first + word);
        }
        if (word.codePointCount(0, word.length()) > 1) {
            // With its letters in the list, a word that is left out can still be spelled.
            tokens.require(first + word.charAt(0));
            word.chars().skip(1).forEach(letter -> tokens.require((marksFirst ? "" : "##") + (char) letter));
        }
    }
}
