package batchfeed.transform;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.ernie.SentencePieceModel;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import java.util.List;
import java.util.random.RandomGenerator;

/** Cuts each word of a translation into SentencePiece pieces. */
final class SubwordTransform implements Transform {
    private final Words words;
    private final WordEdit source;
    private final WordEdit target;

    SubwordTransform(Settings options, FeedConfig feed) {
        options.allow("path", "target-path");
        if (!feed.rules().hasFeaturedText()) {
            throw options.error(
                    feed.rules().knows(Field.HEADS)
                            ? "pieces would have no heads; task " + feed.task() + " cannot take this transform"
                            : "task " + feed.task()
                                    + " cuts words with its tokenizer; set tokenizer.type to sentencepiece instead");
        }
        this.words = new Words(feed);
        this.source = cutting(options.get("path"));
        this.target = options.get("target-path").isPresent() ? cutting(options.get("target-path")) : source;
    }

    @Override
    public Sentence apply(Sentence sentence, RandomGenerator random) {
        return words.edit(sentence, source, target);
    }

    private static WordEdit cutting(Settings path) {
        SentencePieceModel model = SentencePieceModel.load(path.path());
        return WordEdit.eachWord(word -> List.of(model.pieces(word)));
    }
}
