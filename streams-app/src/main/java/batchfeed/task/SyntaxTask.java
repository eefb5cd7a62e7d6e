package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.primitive.Digest;
import batchfeed.record.BadSentence;
import batchfeed.record.Dtype;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.text.Lowercase;
import batchfeed.vocabulary.Vocabulary;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Dependency parsing in slovnet's layout. */
final class SyntaxTask implements Task {
    private final FeedConfig config;
    private final Vocabulary words;
    private final Vocabulary shapes;
    private final @Nullable Vocabulary relations;
    private final int unknownWord;
    private final int unknownShape;
    private final Layout layout;

    SyntaxTask(FeedConfig config) {
        this.config = config;
        FeedConfig.Vocabularies files = config.vocabularies();
        words = Vocabulary.ofItems(requireNonNull(files.words()));
        shapes = Vocabulary.ofItems(requireNonNull(files.shapes()));
        relations = files.relations() == null ? null : Vocabulary.ofItems(files.relations());
        unknownWord = words.require("<unk>");
        unknownShape = shapes.require("<unk>");
        layout = new Layout.Builder(config)
                .standard(new Output.Padded("word_id", Column.IDS, Axis.WORDS, words.require("<pad>")))
                .spelled(words::item)
                .standard(new Output.Padded("shape_id", Column.SHAPES, Axis.WORDS, shapes.require("<pad>")))
                .spelled(shapes::item)
                .standard(new Output.Mask("pad_mask", Axis.WORDS, Dtype.BOOL, true))
                .standard(new Output.Padded("head_id", Column.HEADS, Axis.WORDS, 0))
                .spelled(String::valueOf)
                .target()
                .standard(new Output.Padded(
                        "rel_id", Column.LABELS, Axis.WORDS, relations == null ? 0 : relations.require("<pad>")))
                .spelled(id -> requireNonNull(relations).item(id))
                .target()
                .standard(new Output.Mask("mask", Axis.WORDS, Dtype.BOOL, false))
                .target()
                .build();
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    public Reader reader() {
        return (sentence, random) -> () -> List.of(example(sentence));
    }

    @Override
    public String encoding() {
        return new Digest().add(words.items()).add(shapes.items()).hex();
    }

    @Override
    public List<String> labels() {
        return relations == null ? List.of() : relations.items();
    }

    private Example example(Sentence sentence) {
        List<String> text = List.copyOf(Checks.words(sentence));
        int count = text.size();
        if (count > config.maxLength()) {
            throw Checks.tooLong(count, config);
        }
        Example example = new Example(Axis.WORDS, count)
                .with(
                        Column.IDS,
                        text.stream()
                                .mapToInt(word -> words.id(Lowercase.of(word), unknownWord))
                                .toArray())
                .with(
                        Column.SHAPES,
                        text.stream()
                                .mapToInt(word -> shapes.id(WordShape.of(word), unknownShape))
                                .toArray());
        if (!config.hasTargets()) {
            return example;
        }
        int[] heads = Checks.onePerWord(sentence.heads(), "heads", count).stream()
                .mapToInt(Integer::intValue)
                .toArray();
        for (int head : heads) {
            if (head < 0 || head > count) {
                throw new BadSentence(
                        Reason.BAD_HEAD,
                        "the head " + head + " is outside the sentence's " + Wording.count(count, "word"));
            }
        }
        int[] labels = Checks.onePerWord(sentence.relations(), "relations", count).stream()
                .mapToInt(relation -> Checks.known(requireNonNull(relations), relation, "relation"))
                .toArray();
        return example.with(Column.HEADS, heads).with(Column.LABELS, labels).targets(count);
    }
}
