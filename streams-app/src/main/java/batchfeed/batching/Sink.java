package batchfeed.batching;

import batchfeed.record.Batch;
import batchfeed.record.Entry;
import batchfeed.record.Rejected;
import batchfeed.task.Row;
import java.util.List;

/** Receives what a window makes, and hears what it must remember. */
public interface Sink {
    void batch(Batch batch);

    void rejected(Rejected rejected);

    /** The entry has joined the open window. */
    default void kept(Entry entry) {}

    /** A sentence has gone to its source's pool. */
    default void pooled() {}

    /** The open window is closing. These are its own rows, in the order of their arrival. */
    default void closing(List<Row> fresh) {}

    /** The open window has closed, and has handed over its batches and rejects, in this much time. */
    default void closed(long nanoseconds) {}
}
