package batchfeed.task;

import batchfeed.config.FeedConfig;
import batchfeed.config.FeedConfig.Overflow;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.config.TaskRules.Role;
import batchfeed.huggingface.ChatFiles;
import batchfeed.record.BadSentence;
import batchfeed.record.Field;
import batchfeed.record.Reason;
import batchfeed.tokenize.Detail;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import batchfeed.vocabulary.Vocabulary;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What the tasks that judge answers share: a row of the prompt and each answer, tokenized as TRL does it. */
abstract class AnswerTask extends TokenizedTask {
    /** The tokens of a row that follow its prompt. */
    static final Axis ANSWER = new Axis(false);

    /** Rows before they are cut. They have the same first {@code promptLength} ids, which leave room for an answer. */
    record Answered(int promptLength, List<int[]> ids) {}

    private final Chats chats;
    private final String end;

    /** Enough for the longest prompt and a whole row of its answer, which may follow a shorter prompt elsewhere. */
    private final int needed;

    AnswerTask(FeedConfig config) {
        super(config, true); // TRL cuts and pads on the right, whatever the tokenizer's own sides are.
        chats = new Chats(config);
        needed = config.overflow() == Overflow.REJECT ? Tokenizing.ALL : 2 * maxLength + 1;
        int endId = tokenizer.special().end();
        end = endId == Vocabulary.ABSENT ? "" : tokenizer.token(endId);
        Tokenizing tokenizing = tokenizer.begin();
        Tokens spelled = tokenizing.text(end);
        tokenizing.finish();
        if (Arrays.stream(spelled.ids()).noneMatch(id -> id == endId)) {
            throw noEndToken();
        }
    }

    static List<String> keys(String... own) {
        return Stream.of(List.of("tokenizer"), Chats.KEYS, List.of(own))
                .flatMap(List::stream)
                .toList();
    }

    static TaskRules rules(TaskRules rules, Settings root) {
        return Checks.training(rules, root)
                .with(Role.INPUT, Field.MESSAGES)
                .with(Role.OPTIONAL_INPUT, Field.TOOLS)
                .withOtherNames("prompt")
                .withSides();
    }

    @Override
    public final void dateBy(Supplier<LocalDate> firstDay) {
        chats.dateBy(firstDay);
    }

    @Override
    final Map<String, String> chatTemplates(ChatFiles files) {
        return chats.sources(files);
    }

    /** The tensors of a side, as TRL's collators name them. */
    final Layout.Builder offer(Layout.Builder builder, String prefix, Side side) {
        return builder.tokens(tokenizer, prefix, side)
                .standard(builder.on(side, new Output.Ending(prefix + "completion_mask", ANSWER)));
    }

    /** The prompt ends at the first token where its own ids differ from those of any row. */
    final Supplier<Answered> tokenize(Exchange exchange, Tokenizing tokenizing) {
        Exchange.Texts texts = exchange.texts(end, chats);
        Tokens prompt = tokenizing.text(texts.prompt(), Detail.IDS, needed);
        List<Tokens> wholes = texts.wholes().stream()
                .map(whole -> tokenizing.text(whole, Detail.IDS, needed))
                .toList();
        return () -> {
            int[] alone = ids(prompt, texts);
            List<int[]> rows = wholes.stream().map(whole -> ids(whole, texts)).toList();
            int shared = alone.length;
            for (int[] row : rows) {
                overflows(row.length);
                int differs = Arrays.mismatch(alone, row);
                shared = differs < 0 ? shared : Math.min(shared, differs);
            }
            int promptLength = shared;
            if (promptLength >= maxLength) {
                throw new BadSentence(
                        Reason.NO_TARGET, "the prompt fills max-length " + maxLength + " and leaves no answer");
            }
            if (rows.stream().anyMatch(row -> row.length == promptLength)) {
                throw new BadSentence(Reason.NO_TARGET, "an answer adds no token to the prompt");
            }
            return new Answered(promptLength, rows);
        };
    }

    final Example row(int[] ids, int promptLength) {
        int[] kept = cut(ids, 1);
        return new Example(Axis.TOKENS, kept.length)
                .with(Column.IDS, kept)
                .extent(ANSWER, kept.length - promptLength)
                .truncated(kept.length < ids.length);
    }

    private int[] ids(Tokens tokens, Exchange.Texts texts) {
        return texts.isRendered() ? tokens.ids() : single.wrap(tokens.ids(), 0, tokens.ids().length);
    }
}
