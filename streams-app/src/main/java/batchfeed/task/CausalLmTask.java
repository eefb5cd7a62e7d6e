package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.config.TaskRules.Role;
import batchfeed.huggingface.ChatFiles;
import batchfeed.record.BadSentence;
import batchfeed.record.Conversation;
import batchfeed.record.Field;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.task.Output.Packed;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import batchfeed.vocabulary.Vocabulary;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Next-token prediction on a text, on the target after a prompt, or on some segments of a conversation. */
public final class CausalLmTask extends TokenizedTask {
    private static final Pattern BLANK = Pattern.compile("[\\p{IsWhite_Space}\\p{javaWhitespace}]*+");
    private static final int[] NO_TOKENS = {};

    private final Layout layout;
    private final Chats chats;

    CausalLmTask(FeedConfig config) {
        super(config, !config.hasTargets());
        if (config.hasTargets() && tokenizer.special().end() == Vocabulary.ABSENT) {
            throw noEndToken();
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
        chats = new Chats(config);
    }

    @Override
    public Layout layout() {
        return layout;
    }

    @Override
    public void dateBy(Supplier<LocalDate> firstDay) {
        chats.dateBy(firstDay);
    }

    @Override
    Map<String, String> chatTemplates(ChatFiles files) {
        return chats.sources(files);
    }

    @Override
    Draft read(Sentence sentence, Tokenizing tokenizing, RandomGenerator random) {
        Conversation chat = Conversation.of(sentence);
        List<Sentence.Segment> segments = chat == null ? sentence.segments() : rendered(chat);
        boolean conversation = segments != null && !segments.isEmpty();
        Parts parts = segments != null && conversation ? Parts.of(segments) : promptAndTarget(sentence);
        boolean isRendered = chat != null || Boolean.TRUE.equals(sentence.get(Field.TEMPLATE_APPLIED));
        int[] begin = isRendered ? NO_TOKENS : single.before();
        Tokens tokens = tokenizing.joined(parts.text(), splittable(), enough);
        return () -> {
            int[] body = tokens.ids();
            Checks.notEmpty(body.length, "text");
            int lead = startsWith(body, begin) ? 0 : begin.length;
            int end = tokenizer.special().end();
            boolean appendsEnd = config.hasTargets() && !conversation && body[body.length - 1] != end;
            int[] ids = Arrays.copyOf(begin, lead + body.length + (appendsEnd ? 1 : 0));
            ids[ids.length - 1] = end;
            System.arraycopy(body, 0, ids, lead, body.length);
            int[] labels = config.hasTargets() ? parts.labels(ids, lead, tokenizing, tokens) : ids;
            boolean tooLong = overflows(ids.length);
            if (!tooLong || config.overflow() != FeedConfig.Overflow.SPLIT) {
                return checked(List.of(row(ids, labels, lead + body.length).truncated(tooLong)), tooLong);
            }
            return checked(
                    split(
                            ids,
                            labels,
                            Arrays.stream(tokens.wordEnds())
                                    .map(place -> lead + place)
                                    .toArray()),
                    true);
        };
    }

    private List<Sentence.Segment> rendered(Conversation chat) {
        if (!config.hasTargets()) {
            return List.of(new Sentence.Segment(chats.prompt(chat), false));
        }
        List<Sentence.Segment> segments = chats.segments(chat);
        if (segments.stream().noneMatch(Sentence.Segment::train)) {
            throw new BadSentence(
                    Reason.NO_TARGET,
                    "the conversation has nothing to learn: no answer with the role 'assistant' and a weight other than 0");
        }
        return segments;
    }

    private Parts promptAndTarget(Sentence sentence) {
        String target = config.hasTargets() ? sentence.target() : null;
        if (target == null) {
            return Parts.learned(Checks.text(sentence.text(), "text"));
        }
        String prompt = Checks.present(sentence.text(), "text");
        if (BLANK.matcher(target).matches()) {
            throw new BadSentence(
                    Reason.NO_TARGET, "the target is blank; to learn the text itself, leave the target out");
        }
        return Parts.of(List.of(new Sentence.Segment(prompt, false), new Sentence.Segment(target, true)));
    }

    private List<Example> split(int[] ids, int[] labels, int[] wordEnds) {
        List<Example> rows = new ArrayList<>();
        int start = 0;
        for (int end : partEnds(ids, wordEnds, maxLength)) {
            int[] part = Arrays.copyOfRange(ids, start, end);
            rows.add(example(part, labels == ids ? part : Arrays.copyOfRange(labels, start, end)));
            start = end;
        }
        return rows;
    }

    /** @param textEnd where an appended end token would be, which a truncated row goes without */
    private Example row(int[] ids, int[] labels, int textEnd) {
        if (!keepsEnd || textEnd <= maxLength) {
            return example(cut(ids, 1), cut(labels, 1));
        }
        int begin = startsWith(ids, single.before()) ? single.before().length : 0;
        return example(ending(ids, begin, textEnd), ending(labels, begin, textEnd));
    }

    /** The values of the beginning token, then of the last tokens that fit. */
    private int[] ending(int[] values, int begin, int end) {
        int[] kept = Arrays.copyOfRange(values, end - maxLength, end);
        System.arraycopy(values, 0, kept, 0, begin);
        return kept;
    }

    private List<Example> checked(List<Example> rows, boolean tooLong) {
        if (config.hasTargets() && rows.get(0).targets() == 0 && rows.stream().allMatch(row -> row.targets() == 0)) {
            throw new BadSentence(
                    Reason.NO_TARGET,
                    tooLong
                            ? "the prompt fills max-length " + maxLength + " and leaves no target to learn"
                            : "there is no target: no token after the first is to be learned");
        }
        return rows;
    }

    private Example example(int[] ids, int[] labels) {
        int targets = 0;
        // Nothing predicts the first token.
        for (int i = 1; config.hasTargets() && i < labels.length; i++) {
            targets += labels[i] == IGNORED ? 0 : 1;
        }
        int[] learned = labels;
        if (layout.padsLeft() && config.hasTargets()) { // Or else the padding before it would have to.
            learned = labels.clone();
            learned[0] = IGNORED;
        }
        return new Example(Axis.TOKENS, ids.length)
                .with(Column.IDS, ids)
                .with(Column.LABELS, learned)
                .targets(targets);
    }

    private static boolean startsWith(int[] ids, int[] begin) {
        return Arrays.equals(begin, 0, begin.length, ids, 0, Math.min(begin.length, ids.length));
    }

    public static final class Type implements TaskType {
        @Override
        public List<String> keys() {
            return Stream.concat(Stream.of("tokenizer"), Chats.KEYS.stream()).toList();
        }

        @Override
        public TaskRules rules(TaskRules rules, Settings root, FeedConfig.Mode mode) {
            rules.with(Role.INPUT, Field.SEGMENTS)
                    .with(Role.INPUT, Field.MESSAGES)
                    .with(Role.OPTIONAL_INPUT, Field.TOOLS)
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
