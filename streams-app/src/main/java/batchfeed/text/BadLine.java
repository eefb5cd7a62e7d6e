package batchfeed.text;

import batchfeed.error.Failure;

/** One malformed line or record. The reader that throws it can go on with the next one. */
public final class BadLine extends Failure {
    /** @param place the file, and the line or row in it */
    public BadLine(String place, String cause) {
        this(place + ": " + cause);
    }

    private BadLine(String message) {
        super(message);
    }

    /** The same, with more said at its end. */
    public BadLine and(String more) {
        return new BadLine(getMessage() + more);
    }
}
