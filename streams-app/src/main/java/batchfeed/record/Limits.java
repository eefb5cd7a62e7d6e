package batchfeed.record;

/** The stated bounds on input, listed in docs/operations.md. */
public final class Limits {
    /** A sentence's Avro form, and so also a line or record of a corpus file. */
    public static final int SENTENCE_BYTES = 4_000_000;

    /** Items in any one list of a sentence. */
    public static final int SENTENCE_WORDS = 500_000;

    /** Negatives of one sentence in an embedding batch. */
    public static final int NEGATIVES = 100;

    /** Levels of JSON, YAML or Avro inside one another. */
    public static final int NESTING = 64;

    /** The part of an undecodable record that is copied to the rejected topic. */
    public static final int RAW_COPY_BYTES = 4096;

    /** Room in a Kafka record for headers and framing, on top of its payload. */
    public static final int RECORD_OVERHEAD_BYTES = 128 * 1024;

    /** What a producer packs into one request and one sync to disk: just under Kafka's default limit for a topic. */
    public static final int PACK_BYTES = 960 * 1024;

    private Limits() {}
}
