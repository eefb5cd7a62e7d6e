package batchfeed.task;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.BatchConfig;
import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.config.TaskRules.Role;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Field;
import batchfeed.record.Limits;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Detail;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** An anchor, its positive and maybe negatives, each padded alone, for sentence-transformers' contrastive losses. */
public final class EmbeddingTask extends TokenizedTask {
    /** Two hashes for each of a sentence's texts: of its characters, and of its ids, which are all that a model sees. */
    public static final Column<long[]> TEXTS = new Column<>();

    private static final String MAX_NEGATIVES = "max-negatives";
    private static final List<Side.Own> SIDES = IntStream.range(0, 2 + Limits.NEGATIVES)
            .mapToObj(place -> new Side.Own(place, columnName(place)))
            .toList();

    private final Layout layout;
    private final int mostNegatives;

    EmbeddingTask(FeedConfig config) {
        super(config);
        mostNegatives = config.settings().get(MAX_NEGATIVES).integer(Integer.MAX_VALUE, 0, Limits.NEGATIVES);
        if (tokenizer.special().typesByDefault()
                && Arrays.stream(single.types()).anyMatch(type -> type != 0)) {
            throw config.settings()
                    .get("tokenizer")
                    .error("its model needs token_type_ids even for a single text, and task embedding gives none");
        }
        Layout.Builder builder = new Layout.Builder(config).onEitherSide();
        for (int place = 0; place < 2 + Math.min(mostNegatives, Limits.NEGATIVES); place++) {
            builder.tokens(tokenizer, columnName(place) + "_", SIDES.get(place));
        }
        layout = builder.build();
    }

    /** As sentence-transformers names the columns of a data set. */
    private static String columnName(int place) {
        return place == 0 ? "anchor" : place == 1 ? "positive" : "negative_" + (place - 1);
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    Draft read(Sentence sentence, Tokenizing tokenizing, RandomGenerator random) {
        List<String> texts = textsOf(sentence);
        List<Tokens> tokens = texts.stream()
                .map(text -> tokenizing.text(text, Detail.IDS, enough))
                .toList();
        return () -> {
            List<Example> rows = new ArrayList<>();
            for (Tokens text : tokens) {
                Checks.notEmpty(text.ids().length, columnName(rows.size()));
                int[] ids = fit(text.ids());
                rows.add(new Example(Axis.TOKENS, ids.length)
                        .with(Column.IDS, ids)
                        .truncated(text.ids().length + single.size() > maxLength));
            }
            checkBudget(rows);
            Example example = Side.Own.sentence(SIDES.subList(0, rows.size()), rows);
            return List.of(example.with(TEXTS, hashes(texts, rows)).sortedBy(rows.size(), example.length()));
        };
    }

    private List<String> textsOf(Sentence sentence) {
        List<String> texts = new ArrayList<>();
        texts.add(Checks.present(sentence.text(), "text (or anchor)"));
        texts.add(Checks.present(sentence.target(), "target (or positive)"));
        List<String> negatives = requireNonNullElse(sentence.get(Field.NEGATIVES), List.of());
        texts.addAll(negatives.subList(0, Math.min(negatives.size(), mostNegatives)));
        if (texts.size() > SIDES.size()) {
            throw new BadSentence(
                    Reason.TOO_LARGE,
                    "the sentence has over " + Limits.NEGATIVES + " negatives; set " + MAX_NEGATIVES
                            + " to keep the first few");
        }
        for (int place = 0; place < texts.size(); place++) {
            Checks.text(texts.get(place), columnName(place));
        }
        return texts;
    }

    private void checkBudget(List<Example> rows) {
        BatchConfig batch = config.batch();
        long tokens = rows.stream()
                .mapToLong(row -> batch.countReal() ? row.length() : batch.roundUp(row.length()))
                .sum();
        if (tokens > batch.maxTokens()) {
            throw new BadSentence(
                    Reason.TOO_LONG,
                    "its " + rows.size() + " texts have " + Wording.count(tokens, "token")
                            + " together; raise batch.max-tokens, or lower max-length or " + MAX_NEGATIVES);
        }
    }

    private static long[] hashes(List<String> texts, List<Example> rows) {
        long[] hashes = new long[2 * texts.size()];
        for (int place = 0; place < texts.size(); place++) {
            hashes[2 * place] = hash(texts.get(place).chars(), 1);
            hashes[2 * place + 1] = hash(Arrays.stream(rows.get(place).column(Column.IDS)), 2);
            for (int earlier = 0; earlier < place; earlier++) {
                if (hashes[2 * earlier] == hashes[2 * place] || hashes[2 * earlier + 1] == hashes[2 * place + 1]) {
                    throw new BadSentence(
                            Reason.DUPLICATE,
                            "its " + columnName(place) + " has the same tokens as its " + columnName(earlier)
                                    + ", and no batch may hold a text twice");
                }
            }
        }
        return hashes;
    }

    private static long hash(IntStream values, long kind) {
        return values.asLongStream()
                .reduce(
                        kind << Integer.SIZE,
                        (hash, value) -> Long.rotateLeft((hash ^ value) * 0x9E3779B97F4A7C15L, 29));
    }

    public static final class Type implements TaskType {
        @Override
        public List<String> keys() {
            return List.of("tokenizer", MAX_NEGATIVES);
        }

        @Override
        public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
            return Checks.training(rules, root)
                    .with(Role.TARGET, Field.TARGET)
                    .with(Role.OPTIONAL_TARGET, Field.NEGATIVES)
                    .withOtherNames("anchor", "positive", "negative")
                    .withSides();
        }

        @Override
        public Task load(FeedConfig config) {
            return new EmbeddingTask(config);
        }
    }
}
