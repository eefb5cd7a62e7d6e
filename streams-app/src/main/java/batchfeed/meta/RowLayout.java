package batchfeed.meta;

import batchfeed.config.FeedConfig;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * What a reader must know, beyond their shapes, to take rows out of a batch's tensors. It covers the tensors of all tasks,
 * because a feed's older batches may have been made under another config. The description carries it to the Python client.
 *
 * @param links the tensors of [N, 3] whose first column is a row's number
 * @param documents the packed tensors that hold each token's row number
 * @param counts ways to tell what each row adds to target_count; the first one that gives its sum holds
 */
public record RowLayout(List<String> links, List<String> documents, List<Count> counts, List<PaddedAxis> axes) {
    /**
     * A row's places from {@code from} on that do not hold {@code ignored}. If that is null, the tensor holds their number.
     */
    public record Count(String tensor, @Nullable Integer ignored, int from) {}

    /**
     * An axis that is as wide as its longest row, rounded up to {@code multiple}.
     *
     * @param lengths the tensor that gives each row's length; null for the batch's own lengths
     * @param rightIf if not null, it is known to be padded on the right only where this mask's first column is all ones
     * @param tensors each that has the axis, and its place in the shape
     */
    public record PaddedAxis(
            @Nullable String lengths, @Nullable String rightIf, int multiple, Map<String, Integer> tensors) {}

    public static RowLayout of(FeedConfig config) {
        int multiple = config.batch().padToMultipleOf();
        return new RowLayout(
                List.of("align"),
                List.of("seq_idx"),
                List.of(
                        new Count("labels", -100, 0),
                        new Count("labels", -100, 1),
                        new Count("word_labels", -100, 0),
                        new Count("tgtlen", null, 0),
                        new Count("tgtlen", null, 1),
                        new Count("tgt", 1, 0),
                        new Count("tgt", 1, 1)),
                List.of(
                        new PaddedAxis(
                                null,
                                "attention_mask",
                                multiple,
                                places(
                                        "input_ids attention_mask token_type_ids labels offsets word_index first_pooling",
                                        "mean_pooling")),
                        new PaddedAxis("word_counts", null, 1, places("word_labels mean_pooling", "first_pooling")),
                        new PaddedAxis(null, null, 1, places("word_id shape_id pad_mask head_id rel_id mask", "")),
                        new PaddedAxis("srclen", null, 1, places("src src_map", "")),
                        new PaddedAxis("tgtlen", null, multiple, places("tgt alignment", ""))));
    }

    private static Map<String, Integer> places(String second, String third) {
        Map<String, Integer> places = new TreeMap<>();
        Stream.of(StringUtils.split(second)).forEach(name -> places.put(name, 1));
        Stream.of(StringUtils.split(third)).forEach(name -> places.put(name, 2));
        return places;
    }
}
