package batchfeed.tokenize;

import batchfeed.vocabulary.Vocabulary;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * A tokenizer's special ids; one that it lacks is {@link Vocabulary#ABSENT}.
 *
 * @param all every id that stands for no text
 * @param typesByDefault whether its models take {@code token_type_ids}
 */
public record SpecialTokens(
        int pad, int unknown, int end, int mask, BitSet all, Template single, Template pair, boolean typesByDefault) {

    public static SpecialTokens ernie(int pad, int unknown, int cls, int sep, int mask) {
        BitSet all = new BitSet();
        IntStream.of(pad, unknown, cls, sep, mask).filter(id -> id >= 0).forEach(all::set);
        return new SpecialTokens(
                pad, unknown, sep, mask, all, Template.bert(cls, sep, false), Template.bert(cls, sep, true), true);
    }

    public static SpecialTokens ernie(Vocabulary vocabulary) {
        return ernie(
                vocabulary.require("[PAD]"),
                vocabulary.require("[UNK]"),
                vocabulary.require("[CLS]"),
                vocabulary.require("[SEP]"),
                vocabulary.id("[MASK]"));
    }
}
