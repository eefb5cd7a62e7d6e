package batchfeed.transform;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;

/** Drops each input word with some chance, but never all of them. */
final class DropoutTransform implements Transform {
    private final Words words;
    private final double rate;

    DropoutTransform(Settings options, FeedConfig feed) {
        if (feed.rules().knows(Field.HEADS)) {
            throw options.error(
                    "a dropped word may be another's head; task " + feed.task() + " cannot take this transform");
        }
        this.words = new Words(feed);
        this.rate = options.allow("rate").get("rate").decimal(0.1, 0, 1);
    }

    @Override
    public Sentence apply(Sentence sentence, RandomGenerator random) {
        return words.edit(sentence, new WordEdit(List.of(), all -> drop(all, random), List.of()), WordEdit.NONE);
    }

    @Override
    public boolean trainOnly() {
        return true;
    }

    private List<List<String>> drop(List<String> words, RandomGenerator random) {
        List<List<String>> kept = new ArrayList<>(words.size());
        for (String word : words) {
            kept.add(random.nextDouble() < rate ? List.of() : List.of(word));
        }
        if (kept.stream().allMatch(List::isEmpty)) {
            int spared = random.nextInt(words.size());
            kept.set(spared, List.of(words.get(spared)));
        }
        return kept;
    }
}
