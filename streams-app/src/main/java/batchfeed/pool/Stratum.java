package batchfeed.pool;

import batchfeed.record.AvroOutput;

/** The part of a pool that has one label or source; a pool that is not balanced has one. Its slots count from 0. */
final class Stratum {
    final String pool;
    final String name;
    int size;
    long offered;

    /** Whether any of its slots may be outside its {@link Pages}. */
    boolean hasLoose;

    Stratum(String pool, String name) {
        this.pool = pool;
        this.name = name;
    }

    AvroOutput key(AvroOutput prefix) {
        return prefix.string(pool).string(name);
    }
}
