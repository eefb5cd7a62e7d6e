package batchfeed.meta;

import batchfeed.config.FeedConfig;
import batchfeed.meta.RowLayout.Kind;
import batchfeed.meta.RowLayout.Measure;
import batchfeed.meta.RowLayout.Mismatch;
import batchfeed.meta.RowLayout.PaddedAxis;
import batchfeed.meta.RowLayout.Rule;
import batchfeed.record.Limits;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Each task's {@link RowLayout}. It stands apart from the tasks so that a reader needs no tokenizer; RowRemovalTest ties them. */
final class TaskRows {
    private static final int IGNORED = -100;
    private static final int BLANK = 1;
    private static final String KL = "KL_";
    private static final List<String> ANSWERED = List.of("input_ids", "attention_mask", "completion_mask");

    private final Map<String, Rule> tensors = new TreeMap<>();
    private final Map<String, PaddedAxis> axes = new TreeMap<>();
    private final int multiple;

    private TaskRows(int multiple) {
        this.multiple = multiple;
    }

    static RowLayout of(FeedConfig config) {
        TaskRows rows = new TaskRows(config.batch().padToMultipleOf());
        return switch (config.task()) {
            case CLASSIFICATION ->
                rows.tokens()
                        .content("token_type_ids offsets", "T")
                        .content("labels")
                        .shape("lengths")
                        .targets();
            case TAGGING ->
                rows.tokens()
                        .content("labels", "T")
                        .content("word_labels", "W")
                        .shape("word_index", "T")
                        .shape("lengths word_counts")
                        .shape("mean_pooling", "W", "T")
                        .shape("first_pooling", "T", "W")
                        .axis(
                                "W",
                                1,
                                false,
                                held("word_counts", 0),
                                held("word_index", -1),
                                filled("mean_pooling", 0),
                                filled("first_pooling", 0))
                        .targets(filled("labels", IGNORED), filled("word_labels", IGNORED));
            case SYNTAX ->
                rows.content("word_id shape_id head_id rel_id", "W")
                        .shape("pad_mask mask", "W")
                        .axis("W", 1, true, held(RowLayout.LENGTHS, 0))
                        .targets(held(RowLayout.LENGTHS, 0));
            case TRANSLATION ->
                rows.content("src", "S")
                        .content("tgt alignment", "T")
                        .content("src_map", "S", "V")
                        .content("indices")
                        .shape("srclen tgtlen")
                        .add("align", Kind.LINKS, true)
                        .axis("S", 1, true, held("srclen", 0), filled("src_map", 0))
                        .axis("T", rows.multiple, true, held("tgtlen", 0), filled("tgt", BLANK))
                        .axis("V", 1, false, filled("src_map", 0))
                        .targets(
                                held("tgtlen", 0),
                                held("tgtlen", 1),
                                filled("tgt", BLANK),
                                new Measure("tgt", BLANK, 1));
            case SEQ2SEQ ->
                rows.tokens()
                        .content("labels", "L")
                        .axis("L", rows.multiple, true, filled("labels", IGNORED))
                        .targets(filled("labels", IGNORED));
            case CAUSAL_LM ->
                (config.batch().pack() ? rows.packed() : rows.tokens().content("labels", "T"))
                        .targets(new Measure("labels", IGNORED, 1));
            case MASKED_LM -> rows.tokens().content("labels", "T").targets(filled("labels", IGNORED));
            case PREFERENCE -> rows.side("", 2, true).sided();
            case FEEDBACK ->
                rows.side("", 1, true)
                        .side(KL, 1, true)
                        .content("label")
                        .sided(new Mismatch(
                                ANSWERED,
                                ANSWERED.stream().map(name -> KL + name).toList(),
                                config.maxLength(),
                                rows.multiple));
            case EMBEDDING -> {
                IntStream.rangeClosed(1, Limits.NEGATIVES)
                        .forEach(number -> rows.side("negative_" + number + "_", 1, false));
                yield rows.side("anchor_", 1, false).side("positive_", 1, false).sided();
            }
        };
    }

    private TaskRows tokens() {
        axes.put("T", new PaddedAxis(multiple, true, true, List.of(filled("attention_mask", 0))));
        return content("input_ids", "T").shape("attention_mask", "T");
    }

    private TaskRows side(String prefix, int blocks, boolean answered) {
        String axis = prefix + "T";
        axes.put(
                axis,
                new PaddedAxis(multiple, true, !prefix.equals(KL), List.of(filled(prefix + "attention_mask", 0))));
        ANSWERED.stream()
                .limit(answered ? 3 : 2)
                .forEach(name ->
                        tensors.put(prefix + name, new Rule(Kind.ROWS, List.of(axis), blocks, name.endsWith("_ids"))));
        return this;
    }

    private RowLayout sided(Mismatch... mismatches) {
        return new RowLayout(tensors, axes, List.of(), true, List.of(mismatches));
    }

    private TaskRows packed() {
        return add("input_ids labels", Kind.PACKED, true)
                .add("position_ids", Kind.PACKED, false)
                .add("seq_idx", Kind.ROW_NUMBERS, false)
                .add("cu_seq_lens_q cu_seq_lens_k", Kind.BOUNDS, false)
                .add("max_length_q max_length_k", Kind.LONGEST, false);
    }

    private TaskRows content(String names, String... along) {
        return add(names, Kind.ROWS, true, along);
    }

    private TaskRows shape(String names, String... along) {
        return add(names, Kind.ROWS, false, along);
    }

    private TaskRows add(String names, Kind kind, boolean content, String... along) {
        for (String name : names.split(" ", -1)) {
            tensors.put(name, new Rule(kind, List.of(along), 1, content));
        }
        return this;
    }

    private TaskRows axis(String name, int roundedTo, boolean budgeted, Measure... extents) {
        axes.put(name, new PaddedAxis(roundedTo, false, budgeted, List.of(extents)));
        return this;
    }

    private RowLayout targets(Measure... ways) {
        return new RowLayout(tensors, axes, List.of(ways), false, List.of());
    }

    private static Measure filled(String tensor, int pad) {
        return new Measure(tensor, pad, 0);
    }

    private static Measure held(String tensor, int skip) {
        return new Measure(tensor, null, skip);
    }
}
