package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.config.TaskRules.Role;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Detail;
import batchfeed.tokenize.Template;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** One or two segments, and their answer. */
public final class ClassificationTask extends TokenizedTask {
    private static final Column<int[]> TYPES = new Column<>();
    private static final Column<int[]> OFFSETS = new Column<>();

    private static final int[] NONE = new int[0];

    private final ClassificationProblem problem;
    private final Layout layout;
    private final boolean withTypes;
    private final boolean withOffsets;

    ClassificationTask(FeedConfig config) {
        super(config);
        problem = ClassificationProblem.of(config.settings());
        Layout.Builder inputs = new Layout.Builder(config)
                .tokens(tokenizer)
                .standardIf(
                        tokenizer.special().typesByDefault(),
                        new Output.Padded("token_type_ids", TYPES, Axis.TOKENS, 0));
        layout = problem.offer(inputs, labelList())
                .target()
                .optional(Output.PerRow.length("lengths", Axis.TOKENS))
                .optional(new Output.Padded("offsets", OFFSETS, Axis.TOKENS, 2, 0))
                .build();
        withTypes = layout.has("token_type_ids");
        withOffsets = layout.has("offsets");
        if (withOffsets && !tokenizer.givesOffsets()) {
            throw config.settings().get("tensors").error("a sentencepiece tokenizer gives no offsets; remove them");
        }
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    Draft read(Sentence sentence, Tokenizing tokenizing, RandomGenerator random) {
        String text = Checks.text(sentence.text(), "text");
        UnaryOperator<Example> answer = config.hasTargets() ? problem.answer(sentence, labelList()) : null;
        String pair = sentence.textPair();
        Detail detail = withOffsets ? Detail.OFFSETS : Detail.IDS;
        Tokens first = tokenizing.text(text, detail, enough);
        Tokens second = pair == null || pair.isEmpty() ? null : tokenizing.text(pair, detail, enough);
        return () -> {
            Example example = example(
                    first, second, pair == null || second == null || tokenizing.hasMore(text, first, pair, second));
            return List.of(answer == null ? example : answer.apply(example).targets(1));
        };
    }

    private Example example(Tokens first, @Nullable Tokens second, boolean firstIsLonger) {
        Template template = second == null ? single : tokenizer.special().pair();
        int[] secondIds = second == null ? NONE : second.ids();
        int firstLength = first.ids().length;
        int secondLength = secondIds.length;
        Checks.notEmpty(firstLength, "text");
        int whole = template.size() + firstLength + secondLength;
        boolean truncated = overflows(whole);
        if (truncated && config.overflow() == FeedConfig.Overflow.TRUNCATE) {
            int room = maxLength - template.size();
            if (room < 2 && second != null) {
                throw Checks.tooLong(whole, config);
            }
            // The shorter segment keeps up to half, and the longer takes the rest.
            int shorter = Math.min(Math.min(firstLength, secondLength), room / 2);
            firstLength = firstIsLonger ? room - shorter : shorter;
            secondLength = room - firstLength;
        }
        int[] ids = cut(template.join(kept(first.ids(), firstLength), kept(secondIds, secondLength)), 1);
        Example example =
                new Example(Axis.TOKENS, ids.length).with(Column.IDS, ids).truncated(truncated);
        if (withTypes) {
            example.with(TYPES, cut(template.typesOf(firstLength, secondLength), 1));
        }
        if (withOffsets) {
            int[] offsets = new int[2 * (template.size() + firstLength + secondLength)];
            System.arraycopy(
                    kept(first.offsets(), 2 * firstLength), 0, offsets, 2 * template.before().length, 2 * firstLength);
            if (second != null) {
                int start = template.before().length + firstLength + template.between().length;
                System.arraycopy(kept(second.offsets(), 2 * secondLength), 0, offsets, 2 * start, 2 * secondLength);
            }
            example.with(OFFSETS, cut(offsets, 2));
        }
        return example;
    }

    /** The values that truncating leaves of a segment. */
    private int[] kept(int[] values, int count) {
        int from = keepsEnd ? values.length - count : 0;
        return count == values.length ? values : Arrays.copyOfRange(values, from, from + count);
    }

    public static final class Type implements TaskType {
        @Override
        public List<String> keys() {
            return List.of("tokenizer", "labels", "numbered-labels", "problem");
        }

        @Override
        public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
            ClassificationProblem problem = ClassificationProblem.of(root);
            if (mode != FeedConfig.Mode.INFERENCE) {
                rules.withVariant("problem", problem);
            }
            return problem.rules(rules.with(Role.OPTIONAL_INPUT, Field.TEXT_PAIR), root);
        }

        @Override
        public Task load(FeedConfig config) {
            return new ClassificationTask(config);
        }
    }
}
