package batchfeed.transform;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Field;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import java.util.List;
import java.util.random.RandomGenerator;

/** Rejects a sentence by the number of words on each side, or by the ratio of the two. */
final class FilterTransform implements Transform {
    private final List<Field<?>> inputs;
    private final List<Field<?>> otherSides;
    private final int fewest;
    private final int most;
    private final double highestRatio;

    FilterTransform(Settings options, FeedConfig feed) {
        if (options.allow("min-words", "max-words", "max-ratio").entries().isEmpty()) {
            throw options.error("give min-words, max-words or max-ratio");
        }
        this.inputs = feed.rules().fields(TaskRules.Role.INPUT);
        this.otherSides = feed.rules().read().stream()
                .filter(field -> field.type().isLanguage() && !inputs.contains(field))
                .toList();
        this.fewest = options.get("min-words").integer(0, 0, Integer.MAX_VALUE);
        this.most = options.get("max-words").integer(Integer.MAX_VALUE, fewest, Integer.MAX_VALUE);
        this.highestRatio = options.get("max-ratio").decimal(Double.POSITIVE_INFINITY, 1, 1_000_000);
    }

    @Override
    public Sentence apply(Sentence sentence, RandomGenerator random) {
        int input = 0;
        for (Field<?> field : inputs) { // One that stands in for the first comes after it.
            input = sentence.texts(field).isEmpty() ? input : words(sentence, field);
        }
        check("text", input);
        for (Field<?> other : otherSides) {
            if (sentence.get(other) == null || (other.equals(Field.TEXT_PAIR) && "".equals(sentence.textPair()))) {
                continue;
            }
            if (other.type() == Field.Type.TEXTS) {
                for (String text : sentence.texts(other)) {
                    compare(input, FeaturedText.split(text).size());
                }
            } else {
                compare(input, words(sentence, other));
            }
        }
        return sentence;
    }

    private void compare(int input, int words) {
        check("other side", words);
        if (Math.max(input, words) > highestRatio * Math.min(input, words)) {
            throw new BadSentence(
                    Reason.FILTERED,
                    "filtered: " + input + " words against " + words + " is over max-ratio " + highestRatio);
        }
    }

    private static int words(Sentence sentence, Field<?> field) {
        List<String> texts = sentence.texts(field);
        return field.type() == Field.Type.WORDS
                ? texts.size()
                : texts.stream()
                        .mapToInt(text -> FeaturedText.split(text).size())
                        .sum();
    }

    private void check(String side, int words) {
        if (words < fewest || words > most) {
            throw new BadSentence(
                    Reason.FILTERED,
                    "filtered: the " + side + " has " + Wording.count(words, "word") + ", "
                            + (words < fewest ? "under min-words " + fewest : "over max-words " + most));
        }
    }
}
