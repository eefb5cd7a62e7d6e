package batchfeed.record;

import batchfeed.error.Wording;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A sentence's Avro body under {@link Schemas#SENTENCE}. */
public final class SentenceAvro {
    private SentenceAvro() {}

    /** @throws BadSentence if the sentence is past {@link Limits} */
    public static byte[] encode(Sentence sentence) {
        AvroOutput out = new AvroOutput(256);
        out.optionalString(sentence.id()).optionalString(sentence.source());
        out.optionalString(sentence.text()).optionalString(sentence.textPair());
        writeList(out, sentence.words(), out::strings);
        out.optionalString(sentence.label());
        writeList(out, sentence.tags(), out::strings);
        writeList(out, sentence.heads(), heads -> out.array(heads, head -> out.number(head)));
        writeList(out, sentence.relations(), out::strings);
        out.optionalString(sentence.target()).optionalString(sentence.alignment());
        writeList(
                out,
                sentence.segments(),
                segments -> out.array(
                        segments, segment -> out.string(segment.text()).bool(segment.train())));
        checkSize(out.size());
        return out.toBytes();
    }

    /** @throws BadSentence if the bytes are no sentence */
    public static Sentence decode(byte[] body) {
        AvroInput in = new AvroInput(body, 0);
        Sentence sentence = read(in);
        in.expectEnd();
        return sentence;
    }

    /** @throws BadSentence if a sentence of this many bytes is past the limit */
    public static void checkSize(long bytes) {
        if (bytes > Limits.SENTENCE_BYTES) {
            throw new BadSentence(
                    Reason.TOO_LARGE,
                    "the sentence has " + Wording.count(bytes, "byte") + ", and the limit is "
                            + Wording.number(Limits.SENTENCE_BYTES) + "; post it in parts");
        }
    }

    static Sentence read(AvroInput in) {
        return new Sentence(
                in.optionalString(),
                in.optionalString(),
                in.optionalString(),
                in.optionalString(),
                readStrings(in),
                in.optionalString(),
                readStrings(in),
                in.present() ? in.array(Limits.SENTENCE_WORDS, in::integer) : null,
                readStrings(in),
                in.optionalString(),
                in.optionalString(),
                in.present()
                        ? in.array(Limits.SENTENCE_WORDS, () -> new Sentence.Segment(in.string(), in.bool()))
                        : null);
    }

    private static @Nullable List<String> readStrings(AvroInput in) {
        return in.present() ? in.strings(Limits.SENTENCE_WORDS) : null;
    }

    private static <T> void writeList(AvroOutput out, @Nullable List<T> items, Consumer<List<T>> writer) {
        if (items == null) {
            out.number(0);
        } else if (items.size() > Limits.SENTENCE_WORDS) {
            throw new BadSentence(
                    Reason.TOO_LARGE,
                    "the sentence has " + Wording.count(items.size(), "word") + ", and the limit is "
                            + Wording.number(Limits.SENTENCE_WORDS) + "; post it in parts");
        } else {
            out.number(1);
            writer.accept(items);
        }
    }
}
