package batchfeed.stream;

import batchfeed.error.Failure;

/** Guards against misreading state that a later release wrote. */
final class StoredFormat {
    private StoredFormat() {}

    static int check(long found, int known, String where) {
        if (found < 1 || found > known) {
            throw new Failure(where + " has format " + found + ", and this batchfeed reads " + known
                    + "; run the newer release that wrote it");
        }
        return (int) found;
    }
}
