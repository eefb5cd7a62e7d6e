package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.config.TaskRules.Role;
import batchfeed.error.Wording;
import batchfeed.primitive.Digest;
import batchfeed.record.BadSentence;
import batchfeed.record.Dtype;
import batchfeed.record.Field;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.text.Lowercase;
import batchfeed.vocabulary.Census;
import batchfeed.vocabulary.ListForm;
import batchfeed.vocabulary.Tally;
import batchfeed.vocabulary.Vocabulary;
import java.util.List;

/** Dependency parsing in slovnet's layout. */
public final class SyntaxTask implements Task {
    private static final Column<int[]> SHAPES = new Column<>();
    private static final Column<int[]> HEADS = new Column<>();

    private final FeedConfig config;
    private final Vocabulary words;
    private final Vocabulary shapes;
    private final Labels relations;
    private final int unknownWord;
    private final int unknownShape;
    private final Layout layout;

    SyntaxTask(FeedConfig config) {
        this.config = config;
        FeedConfig.Vocabularies files = config.vocabularies();
        words = Vocabulary.ofItems(requireNonNull(files.words()));
        shapes = Vocabulary.ofItems(requireNonNull(files.shapes()));
        Vocabulary relationList = files.relations() == null ? null : Vocabulary.ofItems(files.relations());
        relations = new Labels(relationList);
        unknownWord = words.require("<unk>");
        unknownShape = shapes.require("<unk>");
        layout = new Layout.Builder(config)
                .standard(new Output.Padded("word_id", Column.IDS, Axis.WORDS, words.require("<pad>")))
                .spelled(words::item)
                .standard(new Output.Padded("shape_id", SHAPES, Axis.WORDS, shapes.require("<pad>")))
                .spelled(shapes::item)
                .standard(new Output.Mask("pad_mask", Axis.WORDS, Dtype.BOOL, true))
                .standard(new Output.Padded("head_id", HEADS, Axis.WORDS, 0))
                .spelled(String::valueOf)
                .target()
                .standard(new Output.Padded(
                        "rel_id", Column.LABELS, Axis.WORDS, relationList == null ? 0 : relationList.require("<pad>")))
                .spelled(relations::name)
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
    public Labels labelList() {
        return relations;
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
                        SHAPES,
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
                .mapToInt(relation -> relations.id(relation, "relation"))
                .toArray();
        return example.with(HEADS, heads).with(Column.LABELS, labels).targets(count);
    }

    public static final class Type implements TaskType {
        @Override
        public List<String> keys() {
            return List.of("vocabularies");
        }

        @Override
        public Field<?> input() {
            return Field.WORDS;
        }

        @Override
        public void count(FeedConfig config, Census census) {
            FeedConfig.Vocabularies files = config.vocabularies();
            Tally words = census.list("words", files.words(), ListForm.WORDS);
            // There are few shapes, so list them all, and later data brings no unknown one.
            WordShape.all().forEach(census.list("shapes", files.shapes(), ListForm.WORDS)::require);
            Tally relations = census.list("relations", files.relations(), ListForm.RELATIONS);
            Counts.checkLengths(config, census);
            census.onEach(sentence -> {
                Counts.each(sentence.words()).map(Lowercase::of).forEach(words::count);
                Counts.each(sentence.relations()).forEach(relations::require);
            });
        }

        @Override
        public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
            Checks.vocabularies(
                    root, List.of("words", "shapes", "relations"), mode == FeedConfig.Mode.INFERENCE ? 2 : 3);
            return rules.with(Role.TARGET, Field.HEADS)
                    .withLabels(Field.RELATIONS, true)
                    .withOverflow(FeedConfig.Overflow.REJECT);
        }

        @Override
        public Task load(FeedConfig config) {
            return new SyntaxTask(config);
        }
    }
}
