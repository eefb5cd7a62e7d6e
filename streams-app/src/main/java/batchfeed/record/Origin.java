package batchfeed.record;

import org.jspecify.annotations.Nullable;

/**
 * Where a sentence was posted. In {@code preview}, the offset is its place in the input.
 *
 * @param input its topic, if that is not the feed's own
 */
public record Origin(@Nullable String input, int partition, long offset) {
    public static Origin read(AvroInput in) {
        return new Origin(in.optionalString(), in.integer(), in.number());
    }

    /** For a message, such as {@code 12 of partition 3 of clicks}. */
    public String inWords() {
        return offset + (partition == 0 ? "" : " of partition " + partition) + (input == null ? "" : " of " + input);
    }

    public AvroOutput writeTo(AvroOutput out) {
        return out.optionalString(input).number(partition).number(offset);
    }
}
