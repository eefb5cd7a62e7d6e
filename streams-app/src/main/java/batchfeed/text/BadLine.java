package batchfeed.text;

import batchfeed.error.Failure;

/** One malformed line or record. The reader that throws it can go on with the next one. */
public final class BadLine extends Failure {
    BadLine(String file, long line, String cause) {
        super(file + ":" + line + ": " + cause);
    }
}
