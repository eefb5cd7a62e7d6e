package batchfeed.huggingface;

import static batchfeed.huggingface.PipelineTraits.type;

import batchfeed.tokenize.WhiteSpace;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The normalizers that can run in Java. */
final class Normalizers {
    private Normalizers() {}

    /** Null if one of them is of another kind. */
    static @Nullable List<Rewrite> of(List<JsonNode> steps) {
        List<Rewrite> rewrites = new ArrayList<>();
        for (int start = 0; start < steps.size(); ) {
            int end = start;
            while (end < steps.size() && PipelineTraits.LOCAL_NORMALIZERS.contains(type(steps.get(end)))) {
                end++;
            }
            Rewrite rewrite = end > start ? new CharacterMap(steps.subList(start, end)) : edit(steps.get(start));
            if (rewrite == null) {
                return null;
            }
            rewrites.add(rewrite);
            start = Math.max(end, start + 1);
        }
        return rewrites;
    }

    static Rewrite prepend(String prefix) {
        return (text, from, to) -> {
            char[] result = new char[prefix.length() + to - from];
            prefix.getChars(0, prefix.length(), result, 0);
            System.arraycopy(text, from, result, prefix.length(), to - from);
            return result;
        };
    }

    private static @Nullable Rewrite edit(JsonNode step) {
        return switch (type(step)) {
            case "Prepend" -> prepend(step.path("prepend").asText());
            case "Strip" ->
                strip(
                        step.path("strip_left").asBoolean(),
                        step.path("strip_right").asBoolean());
            case "Replace" -> replace(step.path("pattern"), step.path("content").asText());
            default -> null;
        };
    }

    private static Rewrite strip(boolean left, boolean right) {
        return (text, from, to) -> {
            int start = from;
            int end = to;
            while (left && start < end && WhiteSpace.is(text[start])) {
                start++;
            }
            while (right && start < end && WhiteSpace.is(text[end - 1])) {
                end--;
            }
            return Arrays.copyOfRange(text, start, end);
        };
    }

    private static @Nullable Rewrite replace(JsonNode pattern, String content) {
        String literal = pattern.path("String").asText();
        if (!literal.isEmpty()) {
            return (text, from, to) ->
                    new String(text, from, to - from).replace(literal, content).toCharArray();
        }
        boolean joinsSpaces = pattern.path("Regex").asText().equals(" {2,}") && content.length() == 1;
        return joinsSpaces ? replaceRunsOfSpaces(content.charAt(0)) : null;
    }

    private static Rewrite replaceRunsOfSpaces(char replacement) {
        return (text, from, to) -> {
            char[] result = new char[to - from];
            int length = 0;
            for (int i = from; i < to; i++) {
                if (text[i] == ' ' && i > from && text[i - 1] == ' ') {
                    result[length - 1] = replacement;
                } else {
                    result[length++] = text[i];
                }
            }
            return Arrays.copyOf(result, length);
        };
    }
}
