package batchfeed.task;

import batchfeed.record.Entry;
import org.jspecify.annotations.Nullable;

/**
 * An example and the sentence that it came from.
 *
 * @param part its place among the {@code parts} rows of its sentence
 */
public record Row(
        Example example,
        Entry entry,
        @Nullable String id,
        @Nullable String source,
        int part,
        int parts) {
    /** Another row of the same sentence. */
    public Row with(Example other) {
        return new Row(other, entry, id, source, part, parts);
    }

    public long offset() {
        return entry.origin().offset();
    }
}
