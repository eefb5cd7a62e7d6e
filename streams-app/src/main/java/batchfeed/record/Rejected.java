package batchfeed.record;

import static java.util.Objects.requireNonNull;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A record that is in no batch, and why; see schemas/Rejected.avsc. */
public record Rejected(
        String code, String reason, Origin origin, @Nullable Sentence sentence, byte @Nullable [] raw) {
    private static final int REASON_CHARACTERS = 1000;

    public static Rejected of(BadSentence fault, Origin origin, Sentence sentence) {
        return new Rejected(fault.reason().code(), reasonOf(fault), origin, sentence, null);
    }

    /** Bytes that turn out to be no sentence are rejected for that instead. */
    public static Rejected of(BadSentence fault, Origin origin, Body body) {
        try {
            return of(fault, origin, body.sentence());
        } catch (BadSentence unreadable) {
            return unreadable(unreadable, origin, body.bytes());
        }
    }

    public static Rejected unreadable(BadSentence fault, Origin origin, byte[] record) {
        byte[] start = Arrays.copyOf(record, Math.min(record.length, Limits.RAW_COPY_BYTES));
        return new Rejected(fault.reason().code(), reasonOf(fault), origin, null, start);
    }

    /**
     * Reads the Avro body that begins at {@code start}.
     *
     * @throws BadSentence if it is no rejected record of that version
     */
    public static Rejected decode(byte[] bytes, int start, int version) {
        if (version > Schemas.VERSION) {
            throw new Failure("a newer batchfeed has written the feed's rejected records; upgrade");
        }
        Resolved record = Resolved.read(bytes, start, version, Schemas::rejected);
        return new Rejected(
                record.string("code"),
                record.string("reason"),
                new Origin(
                        record.has("input") ? record.string("input") : null,
                        record.get("partition"),
                        record.get("offset")),
                record.has("sentence") ? new Resolved(record.get("sentence")).sentence() : null,
                record.has("raw") ? record.bytes("raw") : null);
    }

    public int partition() {
        return origin.partition();
    }

    public long offset() {
        return origin.offset();
    }

    /** The Avro body under {@link Schemas#REJECTED}. */
    public byte[] encode() {
        AvroOutput out = new AvroOutput(512)
                .string(code)
                .string(reason)
                .number(partition())
                .number(offset());
        if (out.present(sentence)) {
            SentenceAvro.write(out, requireNonNull(sentence), Schemas.VERSION);
        }
        if (out.present(raw)) {
            out.bytes(requireNonNull(raw));
        }
        return out.optionalString(origin.input()).toBytes();
    }

    private static String reasonOf(BadSentence fault) {
        return Wording.shorten(fault.getMessage(), REASON_CHARACTERS);
    }
}
