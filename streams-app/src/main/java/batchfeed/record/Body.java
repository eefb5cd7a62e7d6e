package batchfeed.record;

import org.jspecify.annotations.Nullable;

/** A sentence in Avro's encoding, with the version of the schema that wrote it. That is how it is stored. */
public record Body(int version, byte[] bytes) {
    /**
     * Under the oldest version that holds it, so that the same sentence has the same bytes in every release.
     *
     * @throws BadSentence if the sentence is past {@link Limits}
     */
    public static Body of(Sentence sentence) {
        int version = 1;
        for (Field<?> field : Field.ALL) {
            version = sentence.get(field) == null ? version : field.since();
        }
        return new Body(version, SentenceAvro.encode(sentence, version));
    }

    public static Body read(AvroInput in) {
        return new Body(in.integer(), in.bytes());
    }

    public AvroOutput writeTo(AvroOutput out) {
        return out.number(version).bytes(bytes);
    }

    /** @throws BadSentence if the bytes are no sentence */
    public Sentence sentence() {
        return SentenceAvro.decode(bytes, version);
    }

    /** Without decoding the rest. Null also if the bytes are no sentence. */
    public @Nullable String id() {
        return leading(Field.ID);
    }

    /** As {@link #id()}. */
    public @Nullable String source() {
        return leading(Field.SOURCE);
    }

    private @Nullable String leading(Field<String> field) {
        try {
            AvroInput in = new AvroInput(bytes, 0);
            for (int place = 0; place < field.place(); place++) {
                in.optionalString();
            }
            return in.optionalString();
        } catch (BadSentence rejectedWhenDecoded) {
            return null;
        }
    }
}
