package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.config.TaskRules.Role;
import batchfeed.primitive.IntList;
import batchfeed.record.BadSentence;
import batchfeed.record.Field;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.task.Output.Packed;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import batchfeed.vocabulary.Vocabulary;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;

/** Next-token prediction on a text, on the target after a prompt, or on some segments of a conversation. */
public final class CausalLmTask extends TokenizedTask {
    private record Stretch(Tokens tokens, boolean learned) {}

    private final Layout layout;

    CausalLmTask(FeedConfig config) {
        super(config);
        if (config.hasTargets() && tokenizer.special().end() == Vocabulary.ABSENT) {
            throw config.settings()
                    .get("tokenizer")
                    .error("it has no end-of-sequence token; name an \"eos_token\" in its tokenizer_config.json");
        }
        Layout.Builder builder = new Layout.Builder(config);
        if (config.batch().pack()) {
            builder.standard(new Packed("input_ids", Packed.Kind.IDS))
                    .spelled(tokenizer::token)
                    .standard(new Packed("labels", Packed.Kind.LABELS))
                    .spelled(tokenizer::token)
                    .standard(new Packed("position_ids", Packed.Kind.POSITIONS))
                    .optional(new Packed("seq_idx", Packed.Kind.DOCUMENTS))
                    .optional(new Packed("cu_seq_lens_q", Packed.Kind.BOUNDS))
                    .optional(new Packed("cu_seq_lens_k", Packed.Kind.BOUNDS))
                    .optional(new Packed("max_length_q", Packed.Kind.LONGEST))
                    .optional(new Packed("max_length_k", Packed.Kind.LONGEST));
        } else {
            builder.tokens(tokenizer)
                    .standard(new Output.Padded("labels", Column.LABELS, Axis.TOKENS, IGNORED))
                    .spelled(tokenizer::token)
                    .target();
        }
        layout = builder.build(!config.hasTargets());
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    Draft read(Sentence sentence, Tokenizing tokenizing, RandomGenerator random) {
        List<Sentence.Segment> segments = sentence.segments();
        if (segments != null && !segments.isEmpty()) {
            List<Stretch> turns = segments.stream()
                    .map(turn -> new Stretch(splittable(tokenizing, turn.text()), turn.train()))
                    .toList();
            return () -> examples(turns, false, false);
        }
        String target = config.hasTargets() ? sentence.target() : null;
        if (target == null) {
            Stretch text = new Stretch(splittable(tokenizing, Checks.text(sentence.text(), "text")), true);
            return () -> examples(List.of(text), true, config.hasTargets());
        }
        Stretch prompt = new Stretch(splittable(tokenizing, Checks.present(sentence.text(), "text")), false);
        Stretch completion = new Stretch(splittable(tokenizing, target), true);
        return () -> examples(List.of(prompt, completion), false, true);
    }

    private List<Example> examples(List<Stretch> stretches, boolean allLearned, boolean appendEnd) {
        IntList joined = new IntList();
        IntList wordEnds = new IntList();
        stretches.forEach(stretch -> joined.addAll(stretch.tokens().ids()));
        int[] body = joined.toArray();
        Checks.notEmpty(body.length, "text");
        int[] begin = single.before();
        int lead =
                Arrays.equals(begin, 0, begin.length, body, 0, Math.min(begin.length, body.length)) ? 0 : begin.length;
        int end = tokenizer.special().end();
        int[] ids = Arrays.copyOf(begin, lead + body.length + (appendEnd && body[body.length - 1] != end ? 1 : 0));
        ids[ids.length - 1] = end;
        System.arraycopy(body, 0, ids, lead, body.length);

        int[] labels = allLearned ? ids : ids.clone();
        if (!allLearned) {
            Arrays.fill(labels, 0, lead, IGNORED);
        }
        int at = lead;
        for (Stretch stretch : stretches) {
            for (int wordEnd : stretch.tokens().wordEnds()) {
                wordEnds.add(at + wordEnd);
            }
            int next = at + stretch.tokens().ids().length;
            if (!stretch.learned()) {
                Arrays.fill(labels, at, next, IGNORED);
            }
            at = next;
        }
        return rows(ids, labels, wordEnds);
    }

    private List<Example> rows(int[] ids, int[] labels, IntList wordEnds) {
        boolean tooLong = overflows(ids.length);
        List<Example> rows = new ArrayList<>(1);
        if (tooLong && config.overflow() == FeedConfig.Overflow.SPLIT) {
            int start = 0;
            for (int end : partEnds(ids, wordEnds.toArray(), maxLength)) {
                rows.add(row(Arrays.copyOfRange(ids, start, end), Arrays.copyOfRange(labels, start, end)));
                start = end;
            }
        } else {
            rows.add(row(cut(ids, 1), cut(labels, 1)).truncated(tooLong));
        }
        if (config.hasTargets() && rows.get(0).targets() == 0 && rows.stream().allMatch(row -> row.targets() == 0)) {
            throw new BadSentence(
                    Reason.NO_TARGET,
                    tooLong
                            ? "the prompt fills max-length " + maxLength + " and leaves no target to learn"
                            : "there is no target: no token after the first is to be learned");
        }
        return rows;
    }

    private Example row(int[] ids, int[] labels) {
        int targets = 0;
        // Nothing predicts the first token.
        for (int i = 1; config.hasTargets() && i < labels.length; i++) {
            targets += labels[i] == IGNORED ? 0 : 1;
        }
        return new Example(Axis.TOKENS, ids.length)
                .with(Column.IDS, ids)
                .with(Column.LABELS, labels)
                .targets(targets);
    }

    public static final class Type implements TaskType {
        @Override
        public List<String> keys() {
            return List.of("tokenizer");
        }

        @Override
        public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
            rules.with(Role.INPUT, Field.SEGMENTS)
                    .with(Role.OPTIONAL_INPUT, Field.TEMPLATE_APPLIED)
                    .with(Role.OPTIONAL_TARGET, Field.TARGET)
                    .splitting();
            return mode == FeedConfig.Mode.INFERENCE ? rules : rules.packing();
        }

        @Override
        public Task load(FeedConfig config) {
            return new CausalLmTask(config);
        }
    }
}
