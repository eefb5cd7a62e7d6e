package batchfeed.transform;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskKind;
import batchfeed.record.Sentence;
import batchfeed.text.Lowercase;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Lowercases every text and word, but no label, tag or feature. */
final class LowercaseTransform implements Transform {
    private static final WordEdit LOWER = WordEdit.eachWord(word -> List.of(Lowercase.of(word)));

    private final FeedConfig feed;

    LowercaseTransform(Settings options, FeedConfig feed) {
        options.allow();
        this.feed = feed;
    }

    @Override
    public Sentence apply(Sentence sentence, RandomGenerator random) {
        if (feed.task() == TaskKind.TRANSLATION) {
            return WordEdit.applyToTranslation(sentence, feed, LOWER, LOWER);
        }
        List<String> words = sentence.words();
        List<Sentence.Segment> segments = sentence.segments();
        return sentence.toBuilder()
                .text(lower(sentence.text()))
                .textPair(lower(sentence.textPair()))
                .target(lower(sentence.target()))
                .words(words == null ? null : words.stream().map(Lowercase::of).toList())
                .segments(
                        segments == null
                                ? null
                                : segments.stream()
                                        .map(segment ->
                                                new Sentence.Segment(Lowercase.of(segment.text()), segment.train()))
                                        .toList())
                .build();
    }

    private static @Nullable String lower(@Nullable String text) {
        return text == null ? null : Lowercase.of(text);
    }
}
