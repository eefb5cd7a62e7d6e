package batchfeed.huggingface;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.primitive.Digest;
import batchfeed.tokenize.Engine;
import batchfeed.tokenize.SpecialTokens;
import batchfeed.tokenize.Template;
import batchfeed.tokenize.Tokenizer;
import batchfeed.vocabulary.Vocabulary;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.Strings;

/** A tokenizer.json, and the files beside it that name its special tokens and its model. */
public final class HuggingFaceFiles {
    public static final String DEFINITION = "tokenizer.json";
    public static final String TOKENIZER_CONFIG = "tokenizer_config.json";
    public static final String SPECIAL_TOKENS = "special_tokens_map.json";
    public static final String MODEL_CONFIG = "config.json";

    private static final int HIGHEST_ID = 1 << 24;
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
            .build();

    private final Path file;
    private final String json;
    private final JsonNode definition;
    private final JsonNode tokenizerConfig;
    private final JsonNode specialTokens;

    private HuggingFaceFiles(Path file) {
        this.file = file;
        this.json = text(file);
        this.definition = parse(file, json);
        this.tokenizerConfig = sibling(TOKENIZER_CONFIG);
        this.specialTokens = sibling(SPECIAL_TOKENS);
    }

    /** Reads the file, or the tokenizer.json in a folder. */
    public static HuggingFaceFiles read(Path path) {
        return new HuggingFaceFiles(Files.isDirectory(path) ? path.resolve(DEFINITION) : path);
    }

    public Tokenizer tokenizer() {
        NativeTokenizer tokenizer;
        try {
            tokenizer = new NativeTokenizer(json);
        } catch (RuntimeException e) {
            throw new UsageError(
                    file + ": not a Hugging Face tokenizer.json ("
                            + Wording.shorten(String.valueOf(e.getMessage()), 120)
                            + "); write one with AutoTokenizer's save_pretrained",
                    e);
        }
        List<String> modelTokens = modelTokens();
        List<String> tokens = new ArrayList<>(modelTokens);
        definition
                .path("added_tokens")
                .forEach(token -> place(
                        tokens, token.path("id").asInt(), token.path("content").asText()));
        Vocabulary vocabulary = new Vocabulary(file.toString(), tokens);
        PipelineTraits traits = PipelineTraits.of(definition);
        SpecialTokens special = special(tokenizer, vocabulary);
        Engine engine = new HuggingFaceEngine(tokenizer, traits, PlainText.of(definition, modelTokens, traits));
        return new Tokenizer(engine, special, vocabulary, digest(vocabulary, special));
    }

    private SpecialTokens special(NativeTokenizer tokenizer, Vocabulary vocabulary) {
        String probe = Stream.concat(Stream.of("a"), vocabulary.items().stream())
                .filter(text -> tokenizer.ids(text).length > 0)
                .findFirst()
                .orElseThrow(() -> new UsageError(file + ": the tokenizer has no tokens"));
        Template single = tokenizer.template(probe, false);
        Template pair = tokenizer.template(probe, true);
        int end = named(vocabulary, "eos_token", "</s>", "<|endoftext|>", "<|end_of_text|>", "<eos>", "[SEP]");
        end = end >= 0 ? end : named(vocabulary, "sep_token");
        boolean namesEnd = named(vocabulary, "eos_token") >= 0;
        int pad = namesEnd ? named(vocabulary, "pad_token") : named(vocabulary, "pad_token", "[PAD]", "<pad>");
        pad = pad >= 0 ? pad : end;
        if (pad < 0) {
            throw new UsageError(file + ": there is no token to pad with; name a \"pad_token\" or \"eos_token\" in the "
                    + TOKENIZER_CONFIG + " beside it");
        }
        int unknown =
                named(vocabulary, "unk_token", definition.at("/model/unk_token").asText("[UNK]"), "[UNK]", "<unk>");
        int mask = named(vocabulary, "mask_token", "[MASK]", "<mask>");
        BitSet all = new BitSet();
        definition
                .path("added_tokens")
                .forEach(token ->
                        all.set(token.path("id").asInt(), token.path("special").asBoolean()));
        Stream.of(new int[] {pad, unknown, end, mask}, single.before(), single.after())
                .flatMapToInt(Arrays::stream)
                .filter(id -> id >= 0)
                .forEach(all::set);
        return new SpecialTokens(pad, unknown >= 0 ? unknown : pad, end, mask, all, single, pair, isBert(pair));
    }

    /** The token that the config names for a role. Older models name none, and then its usual spelling serves. */
    private int named(Vocabulary vocabulary, String role, String... usual) {
        JsonNode entry = tokenizerConfig.hasNonNull(role) ? tokenizerConfig.path(role) : specialTokens.path(role);
        JsonNode name = entry.isObject() ? entry.path("content") : entry;
        if (!name.isTextual()) {
            return Arrays.stream(usual)
                    .filter(token -> !token.isEmpty())
                    .mapToInt(vocabulary::id)
                    .filter(id -> id >= 0)
                    .findFirst()
                    .orElse(Vocabulary.ABSENT);
        }
        if (vocabulary.id(name.asText()) < 0) {
            throw new UsageError(
                    file + ": the " + role + " " + Wording.quote(name.asText()) + " that the config beside it names"
                            + " is not among its tokens; take both files from the same model");
        }
        return vocabulary.id(name.asText());
    }

    private boolean isBert(Template pair) {
        String family = tokenizerConfig.path("tokenizer_class").asText("");
        family = family.isEmpty() ? sibling(MODEL_CONFIG).path("model_type").asText("") : family;
        boolean typed = Arrays.stream(pair.types()).anyMatch(type -> type > 0);
        return family.isEmpty()
                ? typed && definition.path("model").has("max_input_chars_per_word")
                : family.matches("(?i)(bert|ernie)(tokenizer(fast)?)?");
    }

    private List<String> modelTokens() {
        List<String> tokens = new ArrayList<>();
        JsonNode vocab = definition.at("/model/vocab");
        if (vocab.isArray()) {
            vocab.forEach(piece -> tokens.add(piece.path(0).asText()));
        } else {
            vocab.properties().forEach(entry -> place(tokens, entry.getValue().asInt(), entry.getKey()));
        }
        return tokens;
    }

    private void place(List<String> tokens, int id, String token) {
        if (id < 0 || id >= HIGHEST_ID) {
            throw new UsageError(file + ": the id " + id + " is out of range");
        }
        while (tokens.size() <= id) {
            tokens.add("");
        }
        tokens.set(id, token);
    }

    /** Covers what decides ids, and not the file's layout or its own truncation and padding. */
    private String digest(Vocabulary vocabulary, SpecialTokens special) {
        ObjectNode rules = JSON.createObjectNode();
        List.of("normalizer", "pre_tokenizer", "added_tokens").forEach(key -> rules.set(key, definition.get(key)));
        definition.path("model").properties().stream()
                .filter(entry ->
                        !entry.getKey().equals("vocab") || entry.getValue().isArray())
                .forEach(entry -> rules.set("model." + entry.getKey(), entry.getValue()));
        Digest digest = new Digest().add(vocabulary.items());
        for (Template template : List.of(special.single(), special.pair())) {
            digest.add(Arrays.deepToString(
                    new int[][] {template.before(), template.between(), template.after(), template.types()}));
        }
        try {
            return digest.add(JSON.writeValueAsBytes(rules))
                    .add(special.pad() + " " + special.unknown() + " " + special.end() + " " + special.mask())
                    .hex();
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private JsonNode sibling(String name) {
        Path path = file.resolveSibling(name);
        return Files.exists(path) ? parse(path, text(path)) : MissingNode.getInstance();
    }

    private static String text(Path path) {
        try {
            return Strings.CS.removeStart(Files.readString(path), "\uFEFF");
        } catch (CharacterCodingException e) {
            throw new UsageError(
                    path + ": not UTF-8 JSON; for a SentencePiece model, set tokenizer.type to sentencepiece", e);
        } catch (IOException e) {
            throw new UsageError(
                    path + ": " + Failure.describe(e) + "; check tokenizer.path, which is relative to the config", e);
        }
    }

    private static JsonNode parse(Path path, String json) {
        try {
            return JSON.readTree(json);
        } catch (JsonProcessingException e) {
            String line = e.getLocation() == null ? "" : ":" + e.getLocation().getLineNr();
            throw new UsageError(
                    path + line + ": not valid JSON; give the files that AutoTokenizer's save_pretrained writes", e);
        }
    }
}
