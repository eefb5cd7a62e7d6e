package batchfeed.huggingface;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.Strings;

/** The files of a model that its tokenizer is made from. */
public final class ModelFolder {
    public static final String DEFINITION = "tokenizer.json";

    static final String TOKENIZER_CONFIG = "tokenizer_config.json";
    static final String SPECIAL_TOKENS = "special_tokens_map.json";
    static final String ADDED_TOKENS = "added_tokens.json";
    static final String MODEL_CONFIG = "config.json";
    static final String WORD_PIECES = "vocab.txt";
    static final String BYTE_PAIRS = "vocab.json";
    static final String MERGES = "merges.txt";

    public static final List<String> SETTINGS = List.of(TOKENIZER_CONFIG, SPECIAL_TOKENS, ADDED_TOKENS, MODEL_CONFIG);

    /** What older models have in place of the definition. */
    public static final List<String> VOCABULARIES = List.of(WORD_PIECES, BYTE_PAIRS, MERGES);

    public static final List<String> FILES = Stream.of(List.of(DEFINITION), SETTINGS, VOCABULARIES)
            .flatMap(List::stream)
            .toList();

    public static final String NO_DEFINITION = "no tokenizer.json, and is not of BERT's or GPT-2's kind; write one with"
            + " AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER), and set tokenizer.path to that folder";

    static final ObjectMapper JSON = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
            .build();

    private ModelFolder() {}

    public static boolean holdsTokens(Path folder) {
        return Files.exists(folder.resolve(DEFINITION))
                || Files.exists(folder.resolve(WORD_PIECES))
                || (Files.exists(folder.resolve(BYTE_PAIRS)) && Files.exists(folder.resolve(MERGES)));
    }

    /** Empty if there is no such file. */
    static ObjectNode optionalObject(Path file) {
        return Files.exists(file) ? object(file, text(file)) : JSON.createObjectNode();
    }

    static ObjectNode object(Path file, String json) {
        String advice = "; give the files that AutoTokenizer's save_pretrained writes";
        try {
            JsonNode tree = JSON.readTree(json);
            if (tree instanceof ObjectNode object) {
                return object;
            }
            throw new UsageError(file + ": not a JSON object" + advice);
        } catch (JsonProcessingException e) {
            String line = e.getLocation() == null ? "" : ":" + e.getLocation().getLineNr();
            throw new UsageError(file + line + ": not valid JSON" + advice, e);
        }
    }

    static String text(Path file) {
        try {
            return Strings.CS.removeStart(Files.readString(file), "\uFEFF");
        } catch (CharacterCodingException e) {
            throw new UsageError(
                    file + ": not UTF-8 text; for a SentencePiece model, set tokenizer.type to sentencepiece", e);
        } catch (IOException e) {
            throw new UsageError(
                    file + ": " + Failure.describe(e) + "; check tokenizer.path, which is relative to the config", e);
        }
    }
}
