package batchfeed.task;

import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.record.BadSentence;
import batchfeed.record.Dtype;
import batchfeed.record.Field;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import java.util.List;
import java.util.function.UnaryOperator;

/** The values of classification's {@code problem}: what a sentence's answer is, and the tensor {@code labels} that holds it. */
enum ClassificationProblem {
    SINGLE_LABEL {
        @Override
        TaskRules rules(TaskRules rules, Settings root) {
            return rules.withLabels(Field.LABEL, true);
        }

        @Override
        Layout.Builder offer(Layout.Builder layout, Labels labels) {
            return layout.standard(new Output.PerRow(
                            NAME, Dtype.INT32, row -> row.example().column(Column.LABELS)[0]))
                    .spelled(labels::name);
        }

        @Override
        UnaryOperator<Example> answer(Sentence sentence, Labels labels) {
            int[] label = {labels.id(Checks.present(sentence.label(), "label"), "label")};
            return example -> example.with(Column.LABELS, label);
        }
    },

    MULTI_LABEL {
        @Override
        TaskRules rules(TaskRules rules, Settings root) {
            return rules.withLabels(Field.LABELS, false);
        }

        @Override
        Layout.Builder offer(Layout.Builder layout, Labels labels) {
            return layout.standard(new Output.MultiHot(
                            NAME, Column.LABELS, labels.names().size()))
                    .spelled(labels::name);
        }

        @Override
        UnaryOperator<Example> answer(Sentence sentence, Labels labels) {
            List<String> names = Checks.present(sentence.get(Field.LABELS), "labels");
            if (names.size() > 2
                    && names.size() == labels.names().size()
                    && List.of("0", "1", "0.0", "1.0").containsAll(names)) {
                throw new BadSentence(
                        Reason.UNKNOWN_LABEL,
                        "labels holds a 0 or 1 for each class; list the names of those that apply instead");
            }
            int[] ids =
                    names.stream().mapToInt(name -> labels.id(name, "label")).toArray();
            return example -> example.with(Column.LABELS, ids);
        }
    },

    REGRESSION {
        @Override
        TaskRules rules(TaskRules rules, Settings root) {
            if (root.get("labels").isPresent()) {
                throw root.get("labels").error("a regression has no classes; remove this key");
            }
            return rules.with(TaskRules.Role.TARGET, Field.SCORE);
        }

        @Override
        Layout.Builder offer(Layout.Builder layout, Labels labels) {
            return layout.standard(new Output.Floats(NAME, SCORE, 0));
        }

        @Override
        UnaryOperator<Example> answer(Sentence sentence, Labels labels) {
            float[] score = {Checks.number(sentence.get(Field.SCORE), "score")};
            return example -> example.with(SCORE, score);
        }
    };

    private static final String NAME = "labels";
    private static final Column<float[]> SCORE = new Column<>();

    static ClassificationProblem of(Settings root) {
        return root.get("problem").choice(SINGLE_LABEL);
    }

    abstract TaskRules rules(TaskRules rules, Settings root);

    abstract Layout.Builder offer(Layout.Builder layout, Labels labels);

    /** @throws BadSentence if the sentence has no answer that fits */
    abstract UnaryOperator<Example> answer(Sentence sentence, Labels labels);
}
