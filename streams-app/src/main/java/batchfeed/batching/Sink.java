package batchfeed.batching;

import batchfeed.record.Batch;
import batchfeed.record.Entry;
import batchfeed.record.Rejected;

/** Receives what a window makes, and hears what it must remember. */
public interface Sink {
    void batch(Batch batch);

    void rejected(Rejected rejected);

    /** The entry has joined the open window. */
    default void kept(Entry entry) {}

    /** The open window has closed, and has handed over its batches and rejects, in this much time. */
    default void closed(long nanoseconds) {}
}
