package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.primitive.IntList;
import batchfeed.record.Dtype;
import batchfeed.record.Field;
import batchfeed.record.LabelNumbers;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Words and a tag for each. On the word axis, every special token is a word too. */
public final class TaggingTask extends TokenizedTask {
    private static final Column<int[]> WORD_INDEX = new Column<>();
    private static final Column<int[]> WORD_LABELS = new Column<>();
    private static final Column<int[]> FIRST_PIECES = new Column<>();

    private final Layout layout;
    private final @Nullable String ignored;
    private final boolean withWords;
    private final boolean withWordAxis;

    TaggingTask(FeedConfig config) {
        super(config);
        IntFunction<String> tag = id -> labelList().name(id);
        layout = new Layout.Builder(config)
                .tokens(tokenizer)
                .standard(new Output.Padded("labels", Column.LABELS, Axis.TOKENS, IGNORED))
                .spelled(tag)
                .target()
                .optional(new Output.Padded("word_index", WORD_INDEX, Axis.TOKENS, -1))
                .optional(new Output.Padded("word_labels", WORD_LABELS, Axis.WORDS, IGNORED))
                .spelled(tag)
                .target()
                .optional(Output.PerRow.length("lengths", Axis.TOKENS))
                .optional(Output.PerRow.length("word_counts", Axis.WORDS))
                .optional(new Output.MeanPooling("mean_pooling", WORD_INDEX))
                .optional(new Output.OneHot("first_pooling", FIRST_PIECES, Axis.TOKENS, Axis.WORDS, Dtype.INT8))
                .optional(new Output.Strings("words"))
                .build();
        ignored = config.ignoreTag();
        withWords = layout.has("words");
        withWordAxis = Stream.of("word_index", "word_labels", "mean_pooling", "first_pooling")
                .anyMatch(layout::has);
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    Draft read(Sentence sentence, Tokenizing tokenizing, RandomGenerator random) {
        List<String> words = Checks.words(sentence);
        int[] tags = !config.hasTargets()
                ? filled(words.size(), IGNORED)
                : idsOf(Checks.onePerWord(sentence.tags(), "tags", words.size()));
        Tokens tokens = tokenizing.words(words);
        return () -> examples(words, tags, tokens);
    }

    private int[] idsOf(List<String> tags) {
        int[] ids = new int[tags.size()];
        for (int word = 0; word < ids.length; word++) {
            ids[word] = idOf(tags.get(word));
        }
        return ids;
    }

    private int idOf(String tag) {
        if (ignored != null && (tag.equals(ignored) || LabelNumbers.plain(tag).equals(ignored))) {
            return IGNORED;
        }
        int id = labelList().id(tag, "tag");
        return labelList().name(id).equals(ignored) ? IGNORED : id;
    }

    private List<Example> examples(List<String> words, int[] tags, Tokens tokens) {
        int whole = tokens.ids().length + single.size();
        if (!overflows(whole) || config.overflow() == FeedConfig.Overflow.CUT) {
            return List.of(row(words, tags, tokens, 0, words.size(), tokens.ids().length)
                    .truncated(whole > maxLength));
        }
        int[] ends = tokens.wordEnds();
        int room = maxLength - single.size();
        List<Example> rows = new ArrayList<>();
        for (int from = keepsEnd ? firstOfLastWords(ends, room) : 0; from < ends.length; ) {
            int limit = (from == 0 ? 0 : ends[from - 1]) + room;
            int to = from + 1;
            while (to < ends.length && ends[to] <= limit) {
                to++;
            }
            // A word that alone overfills a row keeps its first pieces, and so its tag.
            boolean wordCut = ends[to - 1] > limit;
            Example row = row(words, tags, tokens, from, to, Math.min(ends[to - 1], limit));
            if (config.overflow() == FeedConfig.Overflow.TRUNCATE) {
                if (wordCut) {
                    throw Checks.tooLong(whole, config);
                }
                return List.of(row.truncated(true));
            }
            rows.add(row.truncated(wordCut));
            from = to;
        }
        return rows;
    }

    /** The first of the last words that fit; the very last, if it alone does not. */
    private static int firstOfLastWords(int[] ends, int room) {
        int word = ends.length - 1;
        while (word > 1 && ends[ends.length - 1] - ends[word - 2] <= room) {
            word--;
        }
        return word;
    }

    /** The row for some of the words, up to a token. */
    private Example row(List<String> words, int[] tags, Tokens tokens, int fromWord, int toWord, int toToken) {
        int[] ends = tokens.wordEnds();
        int fromToken = fromWord == 0 ? 0 : ends[fromWord - 1];
        int[] ids = cut(single.wrap(tokens.ids(), fromToken, toToken), 1);
        int lead = single.before().length;
        int[] labels = filled(ids.length, IGNORED);
        IntList starts = new IntList();
        for (int place = 0; place < lead; place++) {
            starts.add(place);
        }
        int targets = 0;
        int word = fromWord;
        for (int start = lead; word < toWord && start < ids.length; start = lead + ends[word++] - fromToken) {
            starts.add(start);
            labels[start] = tags[word];
            targets += tags[word] == IGNORED ? 0 : 1;
        }
        for (int place = lead + toToken - fromToken; place < ids.length; place++) {
            starts.add(place);
        }
        Example example = new Example(Axis.TOKENS, ids.length)
                .extent(Axis.WORDS, starts.size())
                .with(Column.IDS, ids)
                .with(Column.LABELS, labels)
                .strings(withWords ? List.copyOf(words.subList(fromWord, word)) : List.of())
                .targets(targets);
        return withWordAxis ? withWordColumns(example, starts.toArray(), labels) : example;
    }

    private static Example withWordColumns(Example example, int[] starts, int[] labels) {
        int[] wordIndex = new int[labels.length];
        int[] firstPieces = filled(labels.length, -1);
        int[] wordLabels = new int[starts.length];
        for (int word = 0; word < starts.length; word++) {
            Arrays.fill(wordIndex, starts[word], word + 1 < starts.length ? starts[word + 1] : labels.length, word);
            firstPieces[starts[word]] = word;
            wordLabels[word] = labels[starts[word]];
        }
        return example.with(WORD_INDEX, wordIndex)
                .with(FIRST_PIECES, firstPieces)
                .with(WORD_LABELS, wordLabels);
    }

    public static final class Type implements TaskType {
        @Override
        public List<String> keys() {
            return List.of("tokenizer", "labels", "numbered-labels", "ignore-tag");
        }

        @Override
        public Field<?> input() {
            return Field.WORDS;
        }

        @Override
        public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
            root.get("ignore-tag").optional(Settings::string);
            if (mode != FeedConfig.Mode.TRAIN && rules.overflow() == FeedConfig.Overflow.TRUNCATE) {
                rules.withOverflow(FeedConfig.Overflow.SPLIT); // A score or a prediction must cover every word.
            }
            return rules.withLabels(Field.TAGS, true).splitting();
        }

        @Override
        public Task load(FeedConfig config) {
            return new TaggingTask(config);
        }
    }
}
