package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.config.TaskRules.Role;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Detail;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import java.util.List;
import java.util.random.RandomGenerator;

/** A text and its target for Hugging Face's encoder-decoder models. Each side is shortened on its own. */
public final class Seq2SeqTask extends TokenizedTask {
    private final Layout layout;

    Seq2SeqTask(FeedConfig config) {
        super(config);
        layout = new Layout.Builder(config)
                .tokens(tokenizer)
                .standard(new Output.Padded("labels", Column.LABELS, Axis.TARGET, IGNORED))
                .spelled(tokenizer::token)
                .target()
                .build();
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    Draft read(Sentence sentence, Tokenizing tokenizing, RandomGenerator random) {
        Tokens text = tokenizing.text(Checks.text(sentence.text(), "text"), Detail.IDS, enough);
        Tokens target = config.hasTargets()
                ? tokenizing.text(Checks.text(sentence.target(), "target"), Detail.IDS, enough)
                : null;
        return () -> {
            Checks.notEmpty(text.ids().length, "text");
            int[] ids = fit(text.ids());
            int[] labels = target == null ? new int[0] : fit(target.ids());
            int longer = Math.max(text.ids().length, target == null ? 0 : target.ids().length);
            return List.of(new Example(Axis.TOKENS, ids.length, labels.length)
                    .with(Column.IDS, ids)
                    .with(Column.LABELS, labels)
                    .targets(labels.length)
                    .truncated(longer + single.size() > maxLength));
        };
    }

    public static final class Type implements TaskType {
        @Override
        public List<String> keys() {
            return List.of("tokenizer");
        }

        @Override
        public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
            return rules.with(Role.TARGET, Field.TARGET);
        }

        @Override
        public Task load(FeedConfig config) {
            return new Seq2SeqTask(config);
        }
    }
}
