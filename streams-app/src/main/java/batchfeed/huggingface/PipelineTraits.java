package batchfeed.huggingface;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What a tokenizer.json's steps allow. Only set-ups known to treat each word of a text, with the space before it,
 * on its own are cut at spaces; any other is tokenized whole, which is slower and always right.
 */
record PipelineTraits(boolean repeatable, boolean splitsAtSpaces, boolean byteLevel, Set<String> addedTokens) {
    private static final Set<String> SPACE_DROPPERS = Set.of("BertPreTokenizer", "Whitespace", "WhitespaceSplit");
    static final Set<String> LOCAL_NORMALIZERS =
            Set.of("BertNormalizer", "Lowercase", "NFC", "NFD", "NFKC", "NFKD", "StripAccents", "Precompiled");

    static PipelineTraits of(JsonNode definition) {
        List<String> normalizers =
                normalizers(definition).stream().map(PipelineTraits::type).toList();
        List<JsonNode> splitters = splitters(definition);
        Set<String> added = new HashSet<>();
        boolean addedStayInOneWord = true;
        for (JsonNode token : definition.path("added_tokens")) {
            String content = token.path("content").asText();
            if (!content.isEmpty()) {
                added.add(content);
            }
            addedStayInOneWord &=
                    !token.path("rstrip").asBoolean() && content.chars().noneMatch(Character::isSpaceChar);
        }
        boolean repeatable = definition.at("/model/dropout").asDouble() == 0;
        return new PipelineTraits(
                repeatable,
                repeatable && addedStayInOneWord && cutsBeforeSpaces(normalizers, splitters),
                splitters.stream().anyMatch(step -> type(step).equals("ByteLevel")),
                added);
    }

    /** Whether white space gives no tokens. */
    static boolean dropsSpaces(JsonNode definition) {
        return splitters(definition).stream().limit(1).anyMatch(step -> SPACE_DROPPERS.contains(type(step)));
    }

    static List<JsonNode> normalizers(JsonNode definition) {
        return steps(definition.path("normalizer"), "normalizers");
    }

    static List<JsonNode> splitters(JsonNode definition) {
        return steps(definition.path("pre_tokenizer"), "pretokenizers");
    }

    private static boolean cutsBeforeSpaces(List<String> normalizers, List<JsonNode> splitters) {
        if (splitters.isEmpty() || !splitters.stream().skip(1).allMatch(PipelineTraits::ignoresPlace)) {
            return false;
        }
        // Splitting off digits, as SmolLM2 and StarCoder do, leaves the spaces to the next step.
        boolean digitsFirst = splitters.size() > 1 && type(splitters.get(0)).equals("Digits");
        JsonNode first = splitters.get(digitsFirst && type(splitters.get(1)).equals("ByteLevel") ? 1 : 0);
        if (SPACE_DROPPERS.contains(type(first))) {
            return LOCAL_NORMALIZERS.containsAll(normalizers);
        }
        // These keep spaces, so the normalizer must make and remove none.
        return normalizers.stream().allMatch("NFC"::equals)
                && switch (type(first)) {
                    case "ByteLevel" -> first.path("use_regex").asBoolean(true);
                    case "Metaspace" -> first.path("split").asBoolean(true) && ignoresPlace(first);
                    case "Split" -> PatternSplit.Pattern.of(first) != null;
                    default -> false;
                };
    }

    static boolean ignoresPlace(JsonNode step) {
        return !step.path("prepend_scheme").asText().equals("first");
    }

    private static List<JsonNode> steps(JsonNode node, String listKey) {
        List<JsonNode> steps = new ArrayList<>();
        if (type(node).equals("Sequence")) {
            node.path(listKey).forEach(step -> steps.addAll(steps(step, listKey)));
        } else if (node.isObject()) {
            steps.add(node);
        }
        return steps;
    }

    static String type(JsonNode step) {
        return step.path("type").asText();
    }
}
