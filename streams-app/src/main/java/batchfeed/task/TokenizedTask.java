package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.FeedConfig.Overflow;
import batchfeed.error.UsageError;
import batchfeed.huggingface.ChatFiles;
import batchfeed.primitive.IntList;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Detail;
import batchfeed.tokenize.Template;
import batchfeed.tokenize.Tokenizer;
import batchfeed.tokenize.Tokenizing;
import java.util.Arrays;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the tasks with a tokenizer share: rounds of tokenizing, the label list, and rows that are too long. */
abstract class TokenizedTask implements Task {
    private static final Logger LOG = LoggerFactory.getLogger(TokenizedTask.class);

    final FeedConfig config;
    final Tokenizer tokenizer;
    final Template single;
    final int maxLength;

    /** Whether truncating keeps a text's last tokens. */
    final boolean keepsEnd;

    /** The tokens of a text that decide its rows; a long one need not be tokenized further. */
    final int enough;

    private final Labels labels;

    TokenizedTask(FeedConfig config) {
        this(config, false);
    }

    /** @param prompts whether a model will go on from each row's end, so that the left is for truncating and padding */
    TokenizedTask(FeedConfig config, boolean prompts) {
        this.config = config;
        this.labels = Labels.of(config);
        this.tokenizer = Tokenizers.load(requireNonNull(config.tokenizer()));
        this.single = tokenizer.special().single();
        this.maxLength = config.maxLength();
        if (maxLength <= single.size()) {
            throw config.settings()
                    .get("max-length")
                    .error("a row of " + maxLength + " has no room beside the tokenizer's " + single.size()
                            + " special tokens; raise max-length and batch.max-tokens");
        }
        Overflow overflow = config.overflow();
        this.keepsEnd =
                overflow == Overflow.TRUNCATE && (prompts || tokenizer.sides().truncatesLeft());
        this.enough =
                keepsEnd || overflow == Overflow.SPLIT || overflow == Overflow.REJECT ? Tokenizing.ALL : maxLength + 1;
        if (tokenizer.sides().padsLeft()
                && !prompts
                && !config.batch().pack()
                && config.batch().paddingSide() == null) {
            LOG.warn(
                    "this model's own tokenizer pads on the left, and the feed pads on the right; set batch.padding-side to left if the model reads the last place, as XLNet does, or else to right");
        }
    }

    /** The sources of the chat templates that a trainer's tokenizer gets, by name. */
    Map<String, String> chatTemplates(ChatFiles files) {
        return Chats.ownSources(files);
    }

    /** For a task that cannot do without that token. */
    final UsageError noEndToken() {
        return config.settings()
                .get("tokenizer")
                .error("it has no end-of-sequence token; name an \"eos_token\" in its tokenizer_config.json");
    }

    abstract Draft read(Sentence sentence, Tokenizing tokenizing, RandomGenerator random);

    @Override
    public final Reader reader() {
        Tokenizing tokenizing = tokenizer.begin();
        return new Reader() {
            @Override
            public Draft read(Sentence sentence, RandomGenerator random) {
                return TokenizedTask.this.read(sentence, tokenizing, random);
            }

            @Override
            public void finish() {
                tokenizing.finish();
            }
        };
    }

    @Override
    public final String encoding() {
        return tokenizer.digest();
    }

    @Override
    public final Labels labelList() {
        return labels;
    }

    /** Whether a row of this length is too long. With {@code overflow: reject}, such a row is rejected here. */
    final boolean overflows(int length) {
        if (length > maxLength && config.overflow() == Overflow.REJECT) {
            throw Checks.tooLong(length, config);
        }
        return length > maxLength;
    }

    /** One segment in its special tokens, truncated or cut if it must be. */
    final int[] fit(int[] ids) {
        boolean truncate = overflows(ids.length + single.size()) && config.overflow() != Overflow.CUT;
        int count = truncate ? maxLength - single.size() : ids.length;
        int from = keepsEnd ? ids.length - count : 0;
        return cut(single.wrap(ids, from, from + count), 1);
    }

    /** The values of the first {@code max-length} tokens. */
    final int[] cut(int[] row, int valuesPerToken) {
        return row.length > maxLength * valuesPerToken ? Arrays.copyOf(row, maxLength * valuesPerToken) : row;
    }

    /** Word ends, if the feed splits. */
    final Detail splittable() {
        return config.overflow() == Overflow.SPLIT ? Detail.WORD_ENDS : Detail.IDS;
    }

    static int[] filled(int length, int value) {
        int[] values = new int[length];
        Arrays.fill(values, value);
        return values;
    }

    /** Where to end each part of some tokens: at the last word end that fits, or inside a word that alone is too long. */
    final int[] partEnds(int[] ids, int[] wordEnds, int room) {
        IntList ends = new IntList();
        int word = 0;
        for (int start = 0; start < ids.length; ) {
            int limit = Math.min(ids.length, start + room);
            int end = start;
            for (; word < wordEnds.length && wordEnds[word] <= limit; word++) {
                end = wordEnds[word];
            }
            start = limit == ids.length ? limit : end > start ? end : lastWordStart(ids, start, limit);
            ends.add(start);
        }
        return ends.toArray();
    }

    /** For words that only line breaks separate, and tokenizers that give no word ends. */
    private int lastWordStart(int[] ids, int start, int limit) {
        for (int place = limit; place > start; place--) {
            if (tokenizer.startsWord(ids[place])) {
                return place;
            }
        }
        return limit;
    }
}
