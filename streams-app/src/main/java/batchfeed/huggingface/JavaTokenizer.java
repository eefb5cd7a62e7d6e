package batchfeed.huggingface;

import static batchfeed.huggingface.PipelineTraits.type;

import batchfeed.primitive.IntList;
import batchfeed.tokenize.CachedStep;
import batchfeed.tokenize.Step;
import batchfeed.tokenize.WordPiece;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A tokenizer.json as a chain of steps in Java, in the library's order: added tokens, normalizers, the added tokens that
 * are matched in normalized text, pre-tokenizers, and the model. It gives ids only, and so saves the native library's
 * work of tracking every byte's offset. A step declines any text for which it cannot be sure of the library's result.
 *
 * <p>Microseconds a sentence on unseen text, with this and without: English with BERT or GPT-2, 4 and 17 to 19; Chinese with
 * BERT, 9 and 140; Chinese with XLM-R, 16 and 110. A document of 1,800 tokens with Mistral's BPE takes 390 and 4,300.
 */
final class JavaTokenizer implements Step {
    private final Step first;

    private JavaTokenizer(Step first) {
        this.first = first;
    }

    /** Declines every text if the definition has a step that is not known here. */
    static Step of(JsonNode definition, List<String> modelTokens, PipelineTraits traits, NativeTokenizer library) {
        List<Rewrite> normalizers = Normalizers.of(PipelineTraits.normalizers(definition));
        if (normalizers == null) {
            return DECLINES;
        }
        Step chain = afterNormalizers(definition, modelTokens, traits, !normalizers.isEmpty());
        Map<String, Integer> raw = addedTokens(definition, false, List.of(), library);
        Map<String, Integer> normalized = addedTokens(definition, true, normalizers, library);
        if (chain == null || raw == null || normalized == null) {
            return DECLINES;
        }
        chain = TokenSplit.of(normalized, chain);
        for (int i = normalizers.size() - 1; i >= 0; i--) {
            chain = normalizers.get(i).before(chain);
        }
        return new JavaTokenizer(TokenSplit.of(raw, chain));
    }

    /** The steps rely on surrogates coming in pairs. */
    @Override
    public boolean append(char[] text, int from, int to, IntList ids) {
        for (int i = from; i < to; i++) {
            if (Character.isSurrogate(text[i]) && !(++i < to && Character.isSurrogatePair(text[i - 1], text[i]))) {
                return false;
            }
        }
        return first.append(text, from, to, ids);
    }

    private static @Nullable Step afterNormalizers(
            JsonNode definition, List<String> modelTokens, PipelineTraits traits, boolean normalized) {
        List<JsonNode> splitters = PipelineTraits.splitters(definition);
        // Text that can be cut at spaces has been through a cache already.
        UnaryOperator<Step> cache = traits.splitsAtSpaces() ? UnaryOperator.identity() : CachedStep::new;
        Step chain = model(definition.path("model"), modelTokens, cache);
        for (int i = splitters.size() - 1; i >= 0 && chain != null; i--) {
            JsonNode step = splitters.get(i);
            chain = type(step).equals("ByteLevel")
                    ? ByteLevel.words(step, ByteLevel.bytes(chain))
                    : splitter(step, i == 0 && !normalized, chain);
        }
        return chain;
    }

    private static @Nullable Step splitter(JsonNode step, boolean seesPostedText, Step next) {
        if (type(step).equals("Metaspace")) {
            boolean known = step.path("replacement").asText().length() == 1
                    && (seesPostedText || PipelineTraits.ignoresPlace(step));
            return known ? new Metaspace(step, next) : null;
        }
        PatternSplit.Pattern pattern = PatternSplit.Pattern.of(step);
        if (pattern != null) {
            return new PatternSplit(pattern, next);
        }
        String delimiter = step.at("/pattern/String").asText();
        if (!delimiter.isEmpty() && !step.path("invert").asBoolean()) {
            // Gemma splits at spaces, of which its normalizer has left none.
            return TokenSplit.of(Map.of(delimiter, TokenSplit.UNSURE), next);
        }
        return CharacterSplit.runs(step) ? new CharacterSplit(step, next) : null;
    }

    /** Older files name no type, and the library goes by the keys. */
    private static @Nullable Step model(JsonNode model, List<String> tokens, UnaryOperator<Step> cache) {
        JsonNode vocabulary = model.path("vocab");
        if (vocabulary.isArray()) {
            return cache.apply(new Unigram(model, tokens));
        }
        boolean sharesIds = vocabulary.properties().stream()
                .anyMatch(entry -> !tokens.get(entry.getValue().asInt()).equals(entry.getKey()));
        String type = model.path("type").asText(model.has("merges") ? "BPE" : "WordPiece");
        if (sharesIds) {
            return null;
        }
        if (type.equals("BPE")) {
            return Bpe.runs(model) ? new Bpe(model, tokens, cache) : null;
        }
        JsonNode unknown = vocabulary.path(model.path("unk_token").asText());
        JsonNode prefix = model.path("continuing_subword_prefix");
        JsonNode longest = model.path("max_input_chars_per_word");
        return type.equals("WordPiece") && unknown.isInt() && prefix.isTextual() && longest.isInt()
                ? cache.apply(new WordPiece(tokens, "", prefix.asText(), unknown.asInt(), longest.asInt()))
                : null;
    }

    /** The ids of one kind of added tokens, by the text that they match; null if that text is in doubt. */
    private static @Nullable Map<String, Integer> addedTokens(
            JsonNode definition, boolean normalized, List<Rewrite> normalizers, NativeTokenizer library) {
        Map<String, Integer> tokens = new HashMap<>();
        for (JsonNode token : definition.path("added_tokens")) {
            String content = token.path("content").asText();
            if (content.isEmpty() || token.path("normalized").asBoolean() != normalized) {
                continue;
            }
            char[] text = content.toCharArray();
            for (Rewrite normalizer : normalizers) {
                text = normalizer.apply(text, 0, text.length);
                if (text == null || text.length == 0) {
                    return null;
                }
            }
            // The library numbers added tokens itself, whatever ids the file gives.
            int[] ids = library.ids(content);
            boolean plain = ids.length == 1
                    && !token.path("single_word").asBoolean()
                    && !token.path("lstrip").asBoolean()
                    && !token.path("rstrip").asBoolean();
            tokens.merge(new String(text), plain ? ids[0] : TokenSplit.UNSURE, (one, other) -> TokenSplit.UNSURE);
        }
        return tokens;
    }
}
