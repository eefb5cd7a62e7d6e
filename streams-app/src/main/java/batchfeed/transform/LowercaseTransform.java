package batchfeed.transform;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.record.Sentence;
import batchfeed.text.Lowercase;
import java.util.List;
import java.util.random.RandomGenerator;

/** Lowercases every text and word, but no label, tag or feature. */
final class LowercaseTransform implements Transform {
    private static final WordEdit LOWER = WordEdit.eachWord(word -> List.of(Lowercase.of(word)));

    private final Words words;
    private final boolean featured;

    LowercaseTransform(Settings options, FeedConfig feed) {
        options.allow();
        words = new Words(feed);
        featured = feed.rules().hasFeaturedText();
    }

    @Override
    public Sentence apply(Sentence sentence, RandomGenerator random) {
        return featured ? words.edit(sentence, LOWER, LOWER) : sentence.withTexts(Lowercase::of);
    }
}
