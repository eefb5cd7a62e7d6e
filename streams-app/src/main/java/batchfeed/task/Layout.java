package batchfeed.task;

import batchfeed.config.BatchConfig;
import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Dtype;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Tokenizer;
import batchfeed.vocabulary.Vocabulary;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;

/**
 * The outputs that a feed's batches hold.
 *
 * @param padsLeft whether the token axis is padded on the left; the others never are
 * @param spellings for a tensor of ids, what each id stands for; one for each id of a token that has several
 */
public record Layout(List<Output> outputs, boolean padsLeft, Map<String, List<IntFunction<String>>> spellings) {
    public boolean has(String name) {
        return outputs.stream().anyMatch(output -> output.name().equals(name));
    }

    /** Empty if a sentence's example is its tensor row. */
    public List<Side> sides() {
        return outputs.stream()
                .filter(Output.Sided.class::isInstance)
                .map(output -> ((Output.Sided) output).side())
                .distinct()
                .toList();
    }

    /**
     * Gives a sentence's examples the numbers of the config's {@code columns}.
     *
     * @throws BadSentence if it lacks one
     */
    public static void carry(List<String> columns, Sentence sentence, List<Example> examples) {
        float[] numbers = new float[columns.size()];
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = Checks.number(sentence.number(columns.get(i)), columns.get(i));
        }
        examples.forEach(example -> example.with(Column.CARRIED, numbers));
    }

    /** Gathers what a task offers, and picks from it what the config asks for. */
    static final class Builder {
        private final FeedConfig config;
        private final Map<String, Output> offered = new LinkedHashMap<>();
        private final List<String> defaults = new ArrayList<>();
        private final Set<String> targets = new HashSet<>();
        private final Map<String, List<IntFunction<String>>> spellings = new HashMap<>();
        private String latest = "";
        private boolean eitherSide;

        Builder(FeedConfig config) {
            this.config = config;
        }

        Builder optional(Output output) {
            latest = output.name();
            offered.put(latest, output);
            return this;
        }

        Builder standard(Output output) {
            return standardIf(true, output);
        }

        Builder standardIf(boolean byDefault, Output output) {
            if (byDefault) {
                defaults.add(output.name());
            }
            return optional(output);
        }

        /** The latest output needs targets, so inference lacks it. */
        Builder target() {
            if (!config.hasTargets()) {
                offered.remove(latest);
                defaults.remove(latest);
                targets.add(latest);
            }
            return this;
        }

        /** What the latest output's ids stand for. */
        Builder spelled(IntFunction<String> spelling) {
            spellings.put(latest, List.of(spelling));
            return this;
        }

        Builder spelled(List<Vocabulary> lists) {
            spellings.put(
                    latest,
                    lists.stream().<IntFunction<String>>map(list -> list::item).toList());
            return this;
        }

        /** Offers {@code input_ids} and {@code attention_mask}, as Hugging Face's models take them. */
        Builder tokens(Tokenizer tokenizer) {
            return standard(new Output.Padded(
                            "input_ids",
                            Column.IDS,
                            Axis.TOKENS,
                            tokenizer.special().pad()))
                    .spelled(tokenizer::token)
                    .standard(Output.Mask.ATTENTION);
        }

        /** The same for the rows of a side. */
        Builder tokens(Tokenizer tokenizer, String prefix, Side side) {
            int pad = tokenizer.special().pad();
            return standard(on(side, new Output.Padded(prefix + "input_ids", Column.IDS, Axis.TOKENS, pad)))
                    .spelled(tokenizer::token)
                    .standard(on(side, new Output.Mask(prefix + "attention_mask", Axis.TOKENS, Dtype.INT8, false)));
        }

        Output on(Side side, Output output) {
            return new Output.Sided(side, output, config.batch().padToMultipleOf());
        }

        /** Lets the config pad the sides on the left. */
        Builder onEitherSide() {
            eitherSide = true;
            return this;
        }

        Layout build() {
            return build(false);
        }

        Layout build(boolean leftByDefault) {
            BatchConfig.Side side = config.batch().paddingSide();
            boolean padsLeft = side == null ? leftByDefault : side == BatchConfig.Side.LEFT;
            if (padsLeft && !eitherSide && !offered.containsValue(Output.Mask.ATTENTION)) {
                throw config.settings()
                        .get("batch")
                        .get("padding-side")
                        .error(
                                "this task's tensors count places from the left, so it pads on the right; remove this key");
            }
            Set<String> names = new LinkedHashSet<>(config.tensors().isEmpty() ? defaults : config.tensors());
            for (String name : config.columns()) {
                if (offered.containsKey(name) || targets.contains(name)) {
                    throw config.settings()
                            .get("columns")
                            .error("the task has a tensor " + name + " of its own; choose another name");
                }
                optional(
                        new Output.Floats(name, Column.CARRIED, config.columns().indexOf(name)));
                names.add(name);
            }
            Layout layout = new Layout(names.stream().map(this::find).toList(), padsLeft, spellings);
            for (String name : config.batch().trailingAxisOn()) {
                if (!layout.has(name) || offered.get(name) instanceof Output.Strings) {
                    throw config.settings()
                            .get("batch")
                            .get("trailing-axis")
                            .error(Wording.quote(name) + " is not a tensor of this feed, which has "
                                    + String.join(", ", names));
                }
            }
            return layout;
        }

        private Output find(String name) {
            Output output = offered.get(name);
            if (output == null) {
                throw config.settings()
                        .get("tensors")
                        .error(
                                targets.contains(name)
                                        ? "mode inference has no " + name + "; remove it, or use mode eval"
                                        : "this feed has no " + Wording.quote(name) + "; choose from "
                                                + String.join(", ", offered.keySet()));
            }
            return output;
        }
    }
}
