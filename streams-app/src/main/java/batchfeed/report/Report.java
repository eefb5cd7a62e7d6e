package batchfeed.report;

import batchfeed.record.Batch;
import batchfeed.record.Rejected;

/** Shows batches and rejects, to a program or to a person. */
public interface Report {
    void batch(long number, Batch batch);

    void rejected(Rejected rejected);

    /** The feed's {@code count}-th end. */
    default void end(long count) {}

    void finish();
}
