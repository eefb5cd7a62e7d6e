package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.config.TaskRules.Role;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Dtype;
import batchfeed.record.Field;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Tokenizing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.random.RandomGenerator;

/** A prompt, an answer and a thumb up or down, for TRL's KTOTrainer. */
public final class FeedbackTask extends AnswerTask {
    private static final String KL = "KL_";
    private static final List<String> OWN_TENSORS = List.of("input_ids", "attention_mask", "completion_mask");
    private static final Side.Own OWN = new Side.Own(0, "answer");
    private static final Axis PROMPT = new Axis(false);

    /** With what its own row has no room for. */
    private static final Column<int[]> WHOLE_ANSWER = new Column<>();

    private final Layout layout;

    FeedbackTask(FeedConfig config) {
        super(config);
        Layout.Builder builder = offer(new Layout.Builder(config), "", OWN);
        layout = offer(builder, KL, new Mismatched())
                .standard(new Output.PerRow(
                        "label", Dtype.BOOL, row -> row.example().column(Column.LABELS)[0]))
                .spelled(thumb -> String.valueOf(thumb != 0))
                .build();
        if (OWN_TENSORS.stream().anyMatch(name -> layout.has(KL + name))
                && !OWN_TENSORS.stream().allMatch(name -> layout.has(name) && layout.has(KL + name))) {
            throw config.settings()
                    .get("tensors")
                    .error("the three KL_ tensors go together, and with the three that they are made from: "
                            + String.join(", ", OWN_TENSORS));
        }
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    Draft read(Sentence sentence, Tokenizing tokenizing, RandomGenerator random) {
        Supplier<Answered> tokens = tokenize(Exchange.of(sentence, List.of(Field.TARGET), false), tokenizing);
        int[] thumb = {thumb(Checks.present(sentence.label(), "label"))};
        return () -> {
            Answered answered = tokens.get();
            int[] ids = answered.ids().get(0);
            int prompt = answered.promptLength();
            int[] answer = Arrays.copyOfRange(ids, prompt, Math.min(ids.length, prompt + maxLength));
            return List.of(Side.Own.sentence(List.of(OWN), List.of(row(ids, prompt)))
                    .with(Column.LABELS, thumb)
                    .with(WHOLE_ANSWER, answer)
                    .extent(PROMPT, prompt)
                    .extent(ANSWER, answer.length));
        };
    }

    private static int thumb(String label) {
        return switch (label.strip().toLowerCase(Locale.ROOT)) {
            case "true", "1", "1.0" -> 1;
            case "false", "0", "0.0" -> 0;
            default ->
                throw new BadSentence(
                        Reason.UNKNOWN_LABEL,
                        "the label is " + Wording.quote(label) + "; it must be true or false, 1 or 0");
        };
    }

    /** Each prompt with the answer of the row before it, from which KTO estimates how far the model has moved. */
    private final class Mismatched implements Side {
        @Override
        public List<String> names() {
            return List.of("KL_ answer");
        }

        @Override
        public List<Example> rows(List<Example> sentences) {
            List<Example> rows = new ArrayList<>();
            int[] answer = sentences.get(sentences.size() - 1).column(WHOLE_ANSWER);
            for (Example sentence : sentences) {
                int prompt = sentence.extent(PROMPT);
                int[] ids = Arrays.copyOf(sentence.column(ROWS).get(0).column(Column.IDS), prompt + answer.length);
                System.arraycopy(answer, 0, ids, prompt, answer.length);
                rows.add(row(ids, prompt));
                answer = sentence.column(WHOLE_ANSWER);
            }
            return rows;
        }

        /** Of any pairing, so that the budget still holds when a row is forgotten and its neighbours meet. */
        @Override
        public int longest(ToIntFunction<Axis> extents) {
            return Math.min(maxLength, extents.applyAsInt(PROMPT) + extents.applyAsInt(ANSWER));
        }

        @Override
        public int tokens(Example sentence) {
            return sentence.extent(PROMPT) + sentence.extent(ANSWER);
        }
    }

    public static final class Type implements TaskType {
        @Override
        public List<String> keys() {
            return AnswerTask.keys();
        }

        @Override
        public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
            return AnswerTask.rules(rules, root)
                    .with(Role.TARGET, Field.TARGET)
                    .withStandIns(Field.TARGET, Field.TARGET_MESSAGES, Field.MESSAGES)
                    .with(Role.TARGET, Field.LABEL)
                    .withOtherNames("completion");
        }

        @Override
        public Task load(FeedConfig config) {
            return new FeedbackTask(config);
        }
    }
}
