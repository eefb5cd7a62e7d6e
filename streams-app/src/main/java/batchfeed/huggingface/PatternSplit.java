package batchfeed.huggingface;

import batchfeed.primitive.IntList;
import batchfeed.tokenize.Step;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Splits a text as the regular expressions of GPT-2, Llama 3 and Qwen do. */
final class PatternSplit implements Step {
    enum Pattern {
        GPT2("'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"),
        LLAMA3(withDigits("\\p{N}{1,3}")),
        QWEN(withDigits("\\p{N}"));

        private final String regex;

        Pattern(String regex) {
            this.regex = regex;
        }

        /** That of a Split step, if it is one of these. None has a match that runs from a visible character into a space. */
        static @Nullable Pattern of(JsonNode step) {
            boolean isolates = step.path("behavior").asText().equals("Isolated")
                    && !step.path("invert").asBoolean();
            return Stream.of(LLAMA3, QWEN)
                    .filter(known -> isolates
                            && known.regex.equals(step.at("/pattern/Regex").asText()))
                    .findFirst()
                    .orElse(null);
        }

        private static String withDigits(String digits) {
            return "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|" + digits
                    + "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+";
        }
    }

    // The probe replaces each character by the one that stands for its class.
    private static final char LETTER = 'a';
    private static final char NUMBER = '1';
    private static final char SPACE = ' ';
    private static final char OTHER = '!';
    private static final List<String> CONTRACTIONS = List.of("s", "t", "re", "ve", "m", "ll", "d");

    private final Pattern pattern;
    private final CharacterKinds kinds;
    private final Step next;

    PatternSplit(Pattern pattern, Step next) {
        Probe probe = Probe.ofNormalizers(List.of(
                replace("[^\\s\\p{L}\\p{N}]", OTHER),
                replace("\\p{L}", LETTER),
                replace("\\p{N}", NUMBER),
                replace("\\s", SPACE)));
        this.pattern = pattern;
        this.kinds = new CharacterKinds(character -> probe.normalize(character).charAt(0));
        this.next = next;
    }

    @Override
    public boolean append(char[] text, int from, int to, IntList ids) {
        for (int start = from; start < to; ) {
            int end = text[start] == '\'' ? contractionEnd(text, start, to) : start;
            if (end == start) {
                end = pattern == Pattern.GPT2 ? gpt2End(text, start, to) : llamaEnd(text, start, to);
            }
            if (!next.append(text, start, end, ids)) {
                return false;
            }
            start = end;
        }
        return true;
    }

    private int contractionEnd(char[] text, int start, int to) {
        String rest = new String(text, start + 1, Math.min(2, to - start - 1));
        for (String contraction : CONTRACTIONS) {
            if (rest.regionMatches(pattern != Pattern.GPT2, 0, contraction, 0, contraction.length())) {
                return start + 1 + contraction.length();
            }
        }
        return start;
    }

    private int gpt2End(char[] text, int start, int to) {
        int first = text[start] == ' ' && start + 1 < to ? start + 1 : start;
        int kind = kinds.at(text, first);
        int end = runEnd(kind, text, first, to);
        return kind == SPACE ? spacesEnd(start, end, to) : end;
    }

    private int llamaEnd(char[] text, int start, int to) {
        int kind = kinds.at(text, start);
        int second = Step.characterEnd(text, start);
        int secondKind = second < to ? kinds.at(text, second) : SPACE;
        if (kind == NUMBER) {
            int end = second;
            int most = pattern == Pattern.LLAMA3 ? 3 : 1;
            for (int count = 1; count < most && end < to && kinds.at(text, end) == NUMBER; count++) {
                end = Step.characterEnd(text, end);
            }
            return end;
        }
        if (kind == LETTER || (secondKind == LETTER && !isLineEnd(text[start]))) {
            return runEnd(LETTER, text, second, to);
        }
        if (kind == OTHER || (text[start] == ' ' && secondKind == OTHER)) {
            int end = runEnd(OTHER, text, second, to);
            while (end < to && isLineEnd(text[end])) {
                end++;
            }
            return end;
        }
        int end = runEnd(SPACE, text, second, to);
        for (int last = end; last > start; last--) {
            if (isLineEnd(text[last - 1])) {
                return last;
            }
        }
        return spacesEnd(start, end, to);
    }

    private int runEnd(int kind, char[] text, int from, int to) {
        int end = from;
        while (end < to && kinds.at(text, end) == kind) {
            end++;
        }
        return end;
    }

    /** The last of several spaces is left for the word after them. */
    private static int spacesEnd(int start, int end, int to) {
        return end < to && end - start > 1 ? end - 1 : end;
    }

    private static boolean isLineEnd(char character) {
        return character == '\n' || character == '\r';
    }

    private static JsonNode replace(String regex, char content) {
        ObjectNode step = ModelFolder.JSON.createObjectNode().put("type", "Replace");
        step.putObject("pattern").put("Regex", regex);
        return step.put("content", String.valueOf(content));
    }
}
