package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.FeedConfig.Overflow;
import batchfeed.primitive.IntList;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Template;
import batchfeed.tokenize.Tokenizer;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import batchfeed.vocabulary.Vocabulary;
import java.util.Arrays;
import java.util.random.RandomGenerator;

/** What the tasks with a tokenizer share: rounds of tokenizing, the label list, and rows that are too long. */
abstract class TokenizedTask implements Task {
    final FeedConfig config;
    final Tokenizer tokenizer;
    final Template single;
    final int maxLength;
    private final Labels labels;

    TokenizedTask(FeedConfig config) {
        this.config = config;
        this.labels = new Labels(config.labels() == null ? null : Vocabulary.ofLabels(config));
        this.tokenizer = Tokenizers.load(requireNonNull(config.tokenizer()));
        this.single = tokenizer.special().single();
        this.maxLength = config.maxLength();
        if (maxLength <= single.size()) {
            throw config.settings()
                    .get("max-length")
                    .error("a row of " + maxLength + " has no room beside the tokenizer's " + single.size()
                            + " special tokens; raise max-length and batch.max-tokens");
        }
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
        return cut(single.wrap(ids, 0, truncate ? maxLength - single.size() : ids.length), 1);
    }

    /** The values of the first {@code max-length} tokens. */
    final int[] cut(int[] row, int valuesPerToken) {
        return row.length > maxLength * valuesPerToken ? Arrays.copyOf(row, maxLength * valuesPerToken) : row;
    }

    /** Asks for a text's tokens, with their word ends if the feed splits. */
    final Tokens splittable(Tokenizing tokenizing, String text) {
        return config.overflow() == Overflow.SPLIT ? tokenizing.textWithWordEnds(text) : tokenizing.text(text);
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
