package batchfeed.huggingface;

import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.primitive.Digest;
import batchfeed.tokenize.Engine;
import batchfeed.tokenize.SpecialTokens;
import batchfeed.tokenize.Template;
import batchfeed.tokenize.Tokenizer;
import batchfeed.tokenize.UnigramBreaks;
import batchfeed.vocabulary.Vocabulary;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a tokenizer of a tokenizer.json and the settings beside it. */
public final class HuggingFaceFiles {
    private static final Logger LOG = LoggerFactory.getLogger(HuggingFaceFiles.class);
    private static final int HIGHEST_ID = 1 << 24;

    private final Path file;
    private final TokenizerSettings settings;
    private final String json;
    private final ObjectNode definition;

    private HuggingFaceFiles(Path path) {
        boolean folder = Files.isDirectory(path);
        file = folder ? path.resolve(ModelFolder.DEFINITION) : path;
        settings = new TokenizerSettings(file);
        json = folder && !Files.exists(file)
                ? BareVocabulary.definition(path, settings).toString()
                : ModelFolder.text(file);
        definition = ModelFolder.object(file, json);
    }

    /** Reads a tokenizer.json, or a model's folder. */
    public static HuggingFaceFiles read(Path path) {
        return new HuggingFaceFiles(path);
    }

    public Tokenizer tokenizer() {
        JsonNode published = steps(definition);
        StepOverrides.apply(definition, settings);
        if (settings.family() == Family.UNNAMED && !steps(definition).equals(published)) {
            LOG.warn(
                    "{} overrides {} in the feed, but AutoTokenizer heeds it only if it names a tokenizer_class; add one",
                    settings.file(),
                    file.getFileName());
        }
        List<String> modelTokens = modelTokens();
        AddedTokens added = new AddedTokens(definition, modelTokens, settings);
        boolean splitsSpecial = splitsSpecial();
        ObjectNode running = splitsSpecial ? added.withSpecialTokensHidden() : definition;
        NativeTokenizer tokenizer = load(steps(running).equals(published) ? json : running.toString());
        List<String> tokens = new ArrayList<>(modelTokens);
        definition
                .path("added_tokens")
                .forEach(token -> place(
                        tokens, token.path("id").asInt(), token.path("content").asText()));
        Vocabulary vocabulary = new Vocabulary(file.toString(), tokens);
        PipelineTraits traits = PipelineTraits.of(running);
        SpecialTokens special = special(tokenizer, vocabulary, added.special());
        Engine engine = new HuggingFaceEngine(
                tokenizer,
                traits,
                JavaTokenizer.of(running, modelTokens, traits, tokenizer),
                definition.at("/model/vocab").isArray() ? new UnigramBreaks(modelTokens, vocabulary) : null);
        warnOfUnsetCasing();
        return new Tokenizer(engine, special, vocabulary, digest(vocabulary, special, splitsSpecial), sides());
    }

    /** The tokenizer.json that the settings make of the published one, with no length of its own. */
    public JsonNode definition() {
        StepOverrides.apply(definition, settings);
        var unused = new AddedTokens(definition, modelTokens(), settings); // It adds those of the settings.
        return definition.putNull("truncation").putNull("padding");
    }

    public boolean splitsSpecial() {
        return settings.flag("split_special_tokens").orElse(false);
    }

    /** A copy of all but the model, which is large and which no setting changes. */
    private static JsonNode steps(ObjectNode definition) {
        return definition
                .objectNode()
                .<ObjectNode>setAll(definition)
                .<ObjectNode>without("model")
                .deepCopy();
    }

    private NativeTokenizer load(String running) {
        try {
            return new NativeTokenizer(running);
        } catch (RuntimeException e) {
            throw new UsageError(
                    file + ": not a Hugging Face tokenizer.json ("
                            + Wording.shorten(String.valueOf(e.getMessage()), 120)
                            + "); write one with AutoTokenizer's save_pretrained",
                    e);
        }
    }

    private void warnOfUnsetCasing() {
        if (settings.family().isOneOf(Family.BERT, Family.DISTILBERT)
                && settings.flag("do_lower_case").isEmpty()
                && !definition.at("/normalizer/lowercase").asBoolean(true)) {
            LOG.warn(
                    "{} keeps case, and so does the feed, but AutoTokenizer lowercases unless told not to; set do_lower_case in {}",
                    file,
                    settings.file());
        }
    }

    private Tokenizer.Sides sides() {
        return new Tokenizer.Sides(
                settings.left("truncation_side")
                        .orElse(definition.at("/truncation/direction").asText().equals("Left")),
                settings.left("padding_side")
                        .orElse(settings.family() == Family.XLNET
                                || definition.at("/padding/direction").asText().equals("Left")));
    }

    private SpecialTokens special(NativeTokenizer tokenizer, Vocabulary vocabulary, Set<String> added) {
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
                    + ModelFolder.TOKENIZER_CONFIG + " beside it");
        }
        int unknown =
                named(vocabulary, "unk_token", definition.at("/model/unk_token").asText("[UNK]"), "[UNK]", "<unk>");
        int mask = named(vocabulary, "mask_token", "[MASK]", "<mask>");
        BitSet all = new BitSet();
        added.stream().mapToInt(vocabulary::id).filter(id -> id >= 0).forEach(all::set);
        Stream.of(new int[] {pad, unknown, end, mask}, single.before(), single.after())
                .flatMapToInt(Arrays::stream)
                .filter(id -> id >= 0)
                .forEach(all::set);
        return new SpecialTokens(pad, unknown >= 0 ? unknown : pad, end, mask, all, single, pair, givesTypes(pair));
    }

    /** The token that the config names for a role. Older models name none, and then its usual text serves. */
    private int named(Vocabulary vocabulary, String role, String... usual) {
        String name = settings.token(role).orElse(null);
        if (name == null) {
            return Arrays.stream(usual)
                    .filter(token -> !token.isEmpty())
                    .mapToInt(vocabulary::id)
                    .filter(id -> id >= 0)
                    .findFirst()
                    .orElse(Vocabulary.ABSENT);
        }
        if (vocabulary.id(name) < 0) {
            throw new UsageError(file + ": the " + role + " " + Wording.quote(name) + " that the config beside it names"
                    + " is not among its tokens; take both files from the same model");
        }
        return vocabulary.id(name);
    }

    private boolean givesTypes(Template pair) {
        JsonNode inputs = settings.get("model_input_names");
        if (inputs.isArray()) {
            return inputs.toString().contains("\"token_type_ids\"");
        }
        return settings.family() == Family.UNNAMED
                ? Arrays.stream(pair.types()).anyMatch(type -> type > 0)
                        && definition.path("model").has("max_input_chars_per_word")
                : settings.family().givesTypes();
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
    private String digest(Vocabulary vocabulary, SpecialTokens special, boolean splitsSpecial) {
        ObjectNode rules = definition.objectNode();
        if (splitsSpecial) {
            rules.put("split_special_tokens", true);
        }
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
            return digest.add(ModelFolder.JSON.writeValueAsBytes(rules))
                    .add(special.pad() + " " + special.unknown() + " " + special.end() + " " + special.mask())
                    .hex();
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
