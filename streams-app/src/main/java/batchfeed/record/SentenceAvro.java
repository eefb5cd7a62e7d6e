package batchfeed.record;

import static java.util.Objects.requireNonNull;

import batchfeed.error.Wording;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A sentence's Avro encoding, by the table of fields. */
public final class SentenceAvro {
    private static final Field<?>[] FIELDS = Field.ALL.toArray(Field<?>[]::new);

    private SentenceAvro() {}

    /**
     * Under {@link Schemas#SENTENCE}.
     *
     * @throws BadSentence if the sentence is past {@link Limits}
     */
    public static byte[] encode(Sentence sentence) {
        return encode(sentence, Schemas.VERSION);
    }

    /** @throws BadSentence if the bytes are no sentence under {@link Schemas#SENTENCE} */
    public static Sentence decode(byte[] body) {
        return decode(body, Schemas.VERSION);
    }

    /** @throws BadSentence if a sentence of this many bytes is past the limit */
    public static void checkSize(long bytes) {
        if (bytes > Limits.SENTENCE_BYTES) {
            throw tooLarge(Wording.count(bytes, "byte"), Limits.SENTENCE_BYTES);
        }
    }

    static byte[] encode(Sentence sentence, int version) {
        AvroOutput out = new AvroOutput(256);
        write(out, sentence, version);
        checkSize(out.size());
        return out.toBytes();
    }

    static void write(AvroOutput out, Sentence sentence, int version) {
        for (int place = 0; place < FIELDS.length && FIELDS[place].since() <= version; place++) {
            Object value = sentence.get(FIELDS[place]);
            if (out.present(value)) {
                write(out, FIELDS[place].type(), requireNonNull(value));
            }
        }
    }

    static Sentence decode(byte[] body, int version) {
        AvroInput in = new AvroInput(body, 0);
        @Nullable Object[] values = new Object[FIELDS.length];
        for (int place = 0; place < FIELDS.length && FIELDS[place].since() <= version; place++) {
            if (in.present()) {
                values[place] = read(in, FIELDS[place].type());
            }
        }
        in.expectEnd();
        return ConversationJson.tidied(new Sentence(values));
    }

    private static Object read(AvroInput in, Field.Type type) {
        return switch (type) {
            case NAME, TEXT, MESSAGES, TOOLS -> in.string();
            case NAMES, WORDS, TEXTS -> in.strings(Limits.SENTENCE_WORDS);
            case INTEGERS -> in.array(Limits.SENTENCE_WORDS, in::integer);
            case SEGMENTS -> in.array(Limits.SENTENCE_WORDS, () -> new Sentence.Segment(in.string(), in.bool()));
            case NUMBER -> in.decimal();
            case NUMBERS -> {
                Map<String, Double> numbers = new TreeMap<>();
                in.array(Limits.SENTENCE_WORDS, () -> Map.entry(in.string(), in.decimal()))
                        .forEach(pair -> numbers.put(pair.getKey(), pair.getValue()));
                yield numbers;
            }
            case FLAG -> in.bool();
        };
    }

    @SuppressWarnings("unchecked") // As the field's type says.
    private static AvroOutput write(AvroOutput out, Field.Type type, Object value) {
        if (value instanceof List<?> items && items.size() > Limits.SENTENCE_WORDS) {
            throw tooLarge(Wording.count(items.size(), "word"), Limits.SENTENCE_WORDS);
        }
        return switch (type) {
            case NAME, TEXT, MESSAGES, TOOLS -> out.string((String) value);
            case NAMES, WORDS, TEXTS -> out.strings((List<String>) value);
            case INTEGERS -> out.array((List<Integer>) value, item -> out.number(item));
            case SEGMENTS ->
                out.array(
                        (List<Sentence.Segment>) value,
                        segment -> out.string(segment.text()).bool(segment.train()));
            case NUMBER -> out.decimal((Double) value);
            case NUMBERS ->
                out.array(
                        ((Map<String, Double>) value).entrySet(),
                        pair -> out.string(pair.getKey()).decimal(pair.getValue()));
            case FLAG -> out.bool((Boolean) value);
        };
    }

    private static BadSentence tooLarge(String has, int limit) {
        return new BadSentence(
                Reason.TOO_LARGE,
                "the sentence has " + has + ", and the limit is " + Wording.number(limit) + "; post it in parts");
    }
}
