package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import batchfeed.vocabulary.Vocabulary;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** BERT's masking. */
public final class MaskedLmTask extends TokenizedTask {
    private static final double CHOSEN = 0.15;
    private static final double MASKED = 0.8;
    private static final double REPLACED = 0.1;

    private final Layout layout;
    private final BitSet special;
    private final int[] ordinaryIds;

    MaskedLmTask(FeedConfig config) {
        super(config);
        if (config.hasTargets() && tokenizer.special().mask() == Vocabulary.ABSENT) {
            throw config.settings()
                    .get("tokenizer")
                    .error("it has no mask token; use one that has, such as BERT's or RoBERTa's");
        }
        special = tokenizer.special().all();
        ordinaryIds = IntStream.range(0, tokenizer.size())
                .filter(id -> !special.get(id))
                .toArray();
        layout = new Layout.Builder(config)
                .tokens(tokenizer)
                .standard(new Output.Padded("labels", Column.LABELS, Axis.TOKENS, IGNORED))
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
        Tokens tokens = tokenizing.text(Checks.text(sentence.text(), "text"), splittable(), enough);
        return () -> {
            int[] ids = tokens.ids();
            Checks.notEmpty(ids.length, "text");
            List<Example> rows = new ArrayList<>(1);
            if (config.overflow() == FeedConfig.Overflow.SPLIT) {
                int start = 0;
                for (int end : partEnds(ids, tokens.wordEnds(), maxLength - single.size())) {
                    rows.add(row(single.wrap(ids, start, end), random));
                    start = end;
                }
            } else {
                rows.add(row(fit(ids), random).truncated(ids.length + single.size() > maxLength));
            }
            if (config.hasTargets() && rows.stream().allMatch(row -> row.targets() == 0)) {
                throw new BadSentence(
                        Reason.NO_TARGET, "every token is special or unknown, so there is no target to mask");
            }
            return rows;
        };
    }

    private Example row(int[] ids, RandomGenerator random) {
        Example example = new Example(Axis.TOKENS, ids.length).with(Column.IDS, ids);
        if (!config.hasTargets()) {
            return example;
        }
        int[] places = IntStream.range(0, ids.length)
                .filter(place -> !special.get(ids[place]))
                .toArray();
        // Rounding up by chance keeps the mean at 15% for rows of any length.
        int count = Math.min(places.length, Math.max(1, (int) (CHOSEN * places.length + random.nextDouble())));
        int[] labels = filled(ids.length, IGNORED);
        for (int chosen = 0; chosen < count; chosen++) {
            int pick = chosen + random.nextInt(places.length - chosen);
            int place = places[pick];
            places[pick] = places[chosen];
            labels[place] = ids[place];
            double fate = random.nextDouble();
            if (fate < MASKED) {
                ids[place] = tokenizer.special().mask();
            } else if (fate < MASKED + REPLACED) {
                ids[place] = ordinaryIds[random.nextInt(ordinaryIds.length)];
            }
        }
        return example.with(Column.LABELS, labels).targets(count);
    }

    public static final class Type implements TaskType {
        @Override
        public List<String> keys() {
            return List.of("tokenizer");
        }

        @Override
        public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
            return rules.splitting();
        }

        @Override
        public Task load(FeedConfig config) {
            return new MaskedLmTask(config);
        }
    }
}
