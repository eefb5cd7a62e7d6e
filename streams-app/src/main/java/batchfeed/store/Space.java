package batchfeed.store;

import batchfeed.primitive.Digest;
import batchfeed.record.AvroOutput;

/**
 * The kinds of key in the stages' stores. A key is its kind's ordinal, so only append; the rest is in Avro's primitives,
 * as the values are. A value whose form changes moves to a new kind.
 */
public enum Space {
    INTAKE_PROGRESS,
    EPOCHS,
    HELD,
    JOINED,
    JOIN_TIMES,
    JOIN_WAITING,
    SEEN,
    SEEN_TIMES,
    // A growing pool's pages sort first, so a draw passes over the newer files by their lowest key.
    POOL_PAGE,
    POOL_LOOSE,
    POOL_STRATUM,
    POOL_WITHDRAWN,
    CORRECTED,
    SWEPT;

    private static final int LONGEST_NAME = 128;

    public AvroOutput key() {
        return new AvroOutput(48).number(ordinal());
    }

    /** A producer's name as part of a key, which must stay small. */
    public static String shortened(String name) {
        return name.length() <= LONGEST_NAME
                ? name
                : name.substring(0, LONGEST_NAME - 1) + new Digest().add(name).hex();
    }
}
