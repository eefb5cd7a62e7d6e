package batchfeed.huggingface;

import static batchfeed.huggingface.PipelineTraits.type;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Changes a definition's normalizer and pre-tokenizer where the settings beside it say otherwise, as AutoTokenizer
 * does. A step that already agrees is left exactly as it is, which keeps the fingerprint.
 */
final class StepOverrides {
    private final ObjectNode definition;
    private final TokenizerSettings settings;
    private final Family family;

    private StepOverrides(ObjectNode definition, TokenizerSettings settings) {
        this.definition = definition;
        this.settings = settings;
        this.family = settings.family();
    }

    static void apply(ObjectNode definition, TokenizerSettings settings) {
        if (settings.family() != Family.GENERIC) {
            StepOverrides overrides = new StepOverrides(definition, settings);
            overrides.bertNormalizer();
            overrides.sentencePieceCasing();
            settings.flag("add_prefix_space").ifPresent(overrides::prefixSpace);
            overrides.offsetTrimming();
        }
    }

    private void bertNormalizer() {
        if (!(definition.get("normalizer") instanceof ObjectNode step)
                || !type(step).equals("BertNormalizer")) {
            return;
        }
        settings.flag("do_lower_case").ifPresent(value -> step.put("lowercase", value));
        settings.flag("tokenize_chinese_chars").ifPresent(value -> step.put("handle_chinese_chars", value));
        // Null stands for "when lowercasing".
        boolean lowercase = step.path("lowercase").asBoolean();
        boolean strips = settings.flag("strip_accents").orElse(lowercase);
        if (!settings.get("strip_accents").isMissingNode()
                && step.path("strip_accents").asBoolean(lowercase) != strips) {
            step.put("strip_accents", strips);
        }
    }

    private void sentencePieceCasing() {
        if (family.isOneOf(Family.ALBERT, Family.XLNET, Family.FNET)) {
            settings.flag("keep_accents").ifPresent(keep -> normalizers(!keep, "NFKD", "StripAccents"));
        }
        if (family.isOneOf(Family.ALBERT, Family.XLNET, Family.FNET, Family.DEBERTA_V2)) {
            settings.flag("do_lower_case").ifPresent(lower -> normalizers(lower, "Lowercase"));
        }
    }

    /** Adds or removes some steps, going by whether the last of them is there. */
    private void normalizers(boolean wanted, String... types) {
        List<JsonNode> steps = new ArrayList<>(PipelineTraits.normalizers(definition));
        List<String> present = steps.stream().map(PipelineTraits::type).toList();
        if (present.contains(types[types.length - 1]) == wanted) {
            return;
        }
        if (!wanted) {
            dropNormalizers(step -> List.of(types).contains(type(step)));
            return;
        }
        int place = present.contains("Precompiled") ? present.indexOf("Precompiled") : steps.size();
        for (String type : types) {
            steps.add(place++, definition.objectNode().put("type", type));
        }
        setNormalizers(steps);
    }

    private void prefixSpace(boolean wanted) {
        boolean heedsMetaspace = family.isOneOf(
                Family.LLAMA, Family.ALBERT, Family.FNET, Family.DEBERTA_V2, Family.XLM_ROBERTA, Family.UNNAMED);
        for (JsonNode splitter : PipelineTraits.splitters(definition)) {
            ObjectNode step = (ObjectNode) splitter;
            boolean adds = step.path("add_prefix_space").asBoolean(true)
                    && !step.path("prepend_scheme").asText().equals("never");
            if (adds != wanted && type(step).equals("ByteLevel") && family != Family.LLAMA) {
                step.put("add_prefix_space", wanted);
                if (family.isOneOf(Family.GPT2, Family.ROBERTA)) {
                    // After other steps it would put a space before each of their pieces.
                    definition.set("pre_tokenizer", step.put("use_regex", true));
                }
            } else if (adds != wanted && type(step).equals("Metaspace") && heedsMetaspace) {
                boolean once =
                        family == Family.LLAMA && !settings.flag("legacy").orElse(false);
                step.put("prepend_scheme", !wanted ? "never" : once ? "first" : "always")
                        .remove("add_prefix_space");
            }
        }
        if (!wanted && heedsMetaspace) {
            dropNormalizers(step -> type(step).equals("Prepend"));
        }
    }

    private void offsetTrimming() {
        if (definition.get("post_processor") instanceof ObjectNode step
                && type(step).equals("RobertaProcessing")) {
            settings.flag("add_prefix_space").ifPresent(value -> step.put("add_prefix_space", value));
            settings.flag("trim_offsets").ifPresent(value -> step.put("trim_offsets", value));
        }
    }

    private void dropNormalizers(Predicate<JsonNode> unwanted) {
        List<JsonNode> steps = new ArrayList<>(PipelineTraits.normalizers(definition));
        if (steps.removeIf(unwanted)) {
            setNormalizers(steps);
        }
    }

    private void setNormalizers(List<JsonNode> steps) {
        definition
                .putObject("normalizer")
                .put("type", "Sequence")
                .putArray("normalizers")
                .addAll(steps);
    }
}
