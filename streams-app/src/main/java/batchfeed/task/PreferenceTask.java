package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.Stages;
import batchfeed.config.TaskRules;
import batchfeed.config.TaskRules.Role;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Tokenizing;
import java.util.List;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** A prompt with a chosen and a rejected answer, for TRL's DPOTrainer and RewardTrainer. */
public final class PreferenceTask extends AnswerTask {
    private static final String IMPLICIT_PROMPT = "implicit-prompt";
    private static final List<Field<String>> ANSWERS = List.of(Field.CHOSEN, Field.REJECTED);
    private static final Side.Own BOTH = new Side.Own(0, "chosen", "rejected");

    private final Layout layout;
    private final boolean implicit;

    PreferenceTask(FeedConfig config) {
        super(config);
        implicit = config.settings().get(IMPLICIT_PROMPT).bool(false);
        layout = offer(new Layout.Builder(config), "", BOTH).build();
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    Draft read(Sentence sentence, Tokenizing tokenizing, RandomGenerator random) {
        Supplier<Answered> tokens = tokenize(Exchange.of(sentence, ANSWERS, implicit), tokenizing);
        return () -> {
            Answered answered = tokens.get();
            Example pair = Side.Own.sentence(
                    List.of(BOTH),
                    answered.ids().stream()
                            .map(ids -> row(ids, answered.promptLength()))
                            .toList());
            return List.of(pair.sortedBy(pair.extent(BOTH.axis()), 0));
        };
    }

    public static final class Type implements TaskType {
        @Override
        public List<String> keys() {
            return AnswerTask.keys(IMPLICIT_PROMPT);
        }

        @Override
        public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
            AnswerTask.rules(rules, root);
            ANSWERS.forEach(answer -> rules.with(Role.TARGET, answer).withStandIns(answer, answer.asMessages()));
            if (root.get(IMPLICIT_PROMPT).bool(false)) {
                rules.withStandIns(Field.TEXT, Field.CHOSEN, Field.CHOSEN_MESSAGES);
            } else if (!Stages.joins(root)) { // Which could not tell whole conversations from halves.
                rules.withStandIns(Field.TEXT, Field.CHOSEN_MESSAGES);
            }
            return rules;
        }

        @Override
        public Task load(FeedConfig config) {
            return new PreferenceTask(config);
        }
    }
}
