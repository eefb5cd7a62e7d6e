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

    /** The id, which comes first, without decoding the rest. Null also if the bytes are no sentence. */
    public @Nullable String id() {
        try {
            return new AvroInput(bytes, 0).optionalString();
        } catch (BadSentence rejectedWhenDecoded) {
            return null;
        }
    }
}
