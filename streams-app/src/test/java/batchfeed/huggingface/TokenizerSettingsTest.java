package batchfeed.huggingface;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.RealTokenizers;
import batchfeed.error.UsageError;
import batchfeed.tokenize.Tokenizer;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The expected tokens are those of transformers 5's AutoTokenizer. */
class TokenizerSettingsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            google-bert/bert-base-cased;   {'do_lower_case': true};            Hello Café;  [CLS] hello cafe [SEP]
            google-bert/bert-base-cased;   {'strip_accents': true};            Hello Café;  [CLS] Hello Cafe [SEP]
            google-bert/bert-base-uncased; {'do_lower_case': false};           Hello you;   [CLS] [UNK] you [SEP]
            google-bert/bert-base-uncased; {'tokenize_chinese_chars': false};  中国;         [CLS] 中 ##国 [SEP]
            google-bert/bert-base-cased;   {'split_special_tokens': true};     a [SEP];     [CLS] a [ SE ##P ] [SEP]
            google-bert/bert-base-cased;   {'additional_special_tokens': ['[unused1]']}; a [unused1]; [CLS] a [unused1] [SEP]
            openai-community/gpt2;         {'add_prefix_space': true};         Hello you;   ĠHello Ġyou
            FacebookAI/roberta-base;       {'add_prefix_space': true};         Hello you;   <s> ĠHello Ġyou </s>
            openai-community/gpt2; {'added_tokens_decoder': {'50257': {'content': '<new>', 'lstrip': true}}}; a <new>b; a <new> b
            """)
    void aSettingChangesTheIdsAndTheFingerprint(String model, String settings, String text, String tokens)
            throws IOException {
        Tokenizer tokenizer = with(model, settings);
        assertThat(spelled(tokenizer, text)).isEqualTo(tokens);
        assertThat(tokenizer.digest()).isNotEqualTo(published(model).digest());
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            wordpiece;  {'do_lower_case': true, 'tokenizer_class': 'PreTrainedTokenizerFast'}
            wordpiece;  {'strip_accents': false, 'tokenize_chinese_chars': true, 'split_special_tokens': false}
            wordpiece;  {'truncation_side': 'left', 'padding_side': 'left'}
            byte-level; {'do_lower_case': true, 'add_prefix_space': false}
            byte-level; {'added_tokens_decoder': {'0': {'content': '<|endoftext|>', 'special': true, 'normalized': true}}}
            unigram;    {'add_prefix_space': false, 'tokenizer_class': 'T5Tokenizer'}
            """)
    void aSettingThatChangesNoIdsKeepsTheFingerprint(String model, String settings) throws IOException {
        assertThat(with(model, settings).digest()).isEqualTo(published(model).digest());
    }

    @ParameterizedTest
    @CsvSource({"whole-text,LlamaTokenizerFast", "metaspace-first,LlamaTokenizer", "unigram,XLMRobertaTokenizer"})
    void aSentencePieceModelCanGoWithoutItsLeadingSpace(String model, String type) throws IOException {
        assertThat(spelled(published(model), "river")).contains("▁");
        assertThat(spelled(with(model, "{'add_prefix_space': false, 'tokenizer_class': '" + type + "'}"), "river"))
                .doesNotContain("▁");
    }

    @Test
    void splittingSpecialTokensKeepsTheIdsOfTheOtherAddedOnes() throws IOException {
        int size = published("byte-level").size();
        Tokenizer tokenizer = with("byte-level", """
                {'split_special_tokens': true, 'added_tokens_decoder':
                  {'%d': {'content': '<go>', 'special': true}, '%d': {'content': '<tool>'}}}""".formatted(size, size + 1));
        assertThat(ids(tokenizer, "<tool>")).containsExactly(size + 1);
        assertThat(ids(tokenizer, "<go><|endoftext|>"))
                .doesNotContain(size, tokenizer.special().end());
        assertThat(tokenizer.special().all().get(size)).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            {'tokenizer_class': 'ElectraTokenizerFast'};    bert;       true
            {'tokenizer_class': null};                      electra;    true
            {'tokenizer_class': null};                      deberta-v2; true
            {'tokenizer_class': null};                      mpnet;      false
            {'tokenizer_class': 'DistilBertTokenizer'};     distilbert; false
            {'model_input_names': ['input_ids']};           bert;       false
            {'tokenizer_class': 'PreTrainedTokenizerFast', 'model_input_names': ['token_type_ids']}; modernbert; true
            """)
    void tokenTypesFollowTheModelsOwnTokenizer(String settings, String modelType, boolean given) throws IOException {
        Feeds.write(folder, "config.json", "{\"model_type\": \"" + modelType + "\"}");
        assertThat(with("wordpiece", settings).special().typesByDefault()).isEqualTo(given);
    }

    @Test
    void aSettingOfTheWrongTypeIsRefused() {
        assertThatThrownBy(() -> with("wordpiece", "{'do_lower_case': 'False'}"))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("tokenizer_config.json: do_lower_case must be true or false");
    }

    @ParameterizedTest
    @CsvSource({"wordpiece,BertTokenizer", "byte-level,GPT2Tokenizer", "roberta,RobertaTokenizer"})
    void aBareVocabularyGivesTheIdsOfItsDefinition(String model, String type) throws IOException {
        Tokenizer defined = with(model, "{'tokenizer_class': '" + type + "'}");
        Path file = folder.resolve("tokenizer.json");
        ObjectNode definition = ModelFolder.optionalObject(file);
        Files.delete(file);
        ObjectNode added = definition.objectNode();
        definition
                .get("added_tokens")
                .forEach(token -> added.set(token.get("content").asText(), token.get("id")));
        Feeds.write(folder, "added_tokens.json", added.toString());
        if (definition.get("model").has("merges")) {
            Feeds.write(folder, "vocab.json", definition.at("/model/vocab").toString());
            StringBuilder merges = new StringBuilder("#version: 0.2\n");
            definition
                    .at("/model/merges")
                    .forEach(pair -> merges.append(
                            pair.get(0).asText() + " " + pair.get(1).asText() + "\n"));
            Feeds.write(folder, "merges.txt", merges.toString());
        } else {
            Files.write(
                    folder.resolve("vocab.txt"),
                    IntStream.range(0, defined.size()).mapToObj(defined::token).toList());
        }
        Tokenizer bare = HuggingFaceFiles.read(folder).tokenizer();
        String text = "The old river's  boats, café 42 [SEP] </s><|endoftext|>";
        assertThat(ids(bare, text)).isEqualTo(ids(defined, text));
        assertThat(bare.special().pair())
                .usingRecursiveComparison()
                .isEqualTo(defined.special().pair());

        Feeds.write(folder, "tokenizer_config.json", "{\"tokenizer_class\": \"BertJapaneseTokenizer\"}");
        assertThatThrownBy(() -> HuggingFaceFiles.read(folder)).hasMessageContaining("save_pretrained");
    }

    @Test
    void aPublishedModelWithOnlyAVocabularyLoads() {
        assertThat(spelled(published("dslim/bert-base-NER"), "Wolfgang lives in Berlin."))
                .isEqualTo("[CLS] Wolfgang lives in Berlin . [SEP]");
    }

    private static Tokenizer published(String model) {
        return HuggingFaceFiles.read(RealTokenizers.folder(model)).tokenizer();
    }

    private Tokenizer with(String model, String settings) throws IOException {
        FileUtils.copyDirectory(RealTokenizers.folder(model).toFile(), folder.toFile());
        Path file = folder.resolve("tokenizer_config.json");
        ObjectNode merged =
                ModelFolder.optionalObject(file).setAll(ModelFolder.object(file, settings.replace('\'', '"')));
        Files.writeString(file, merged.toString());
        return HuggingFaceFiles.read(folder).tokenizer();
    }

    private static int[] ids(Tokenizer tokenizer, String text) {
        Tokenizing tokenizing = tokenizer.begin();
        Tokens tokens = tokenizing.text(text);
        tokenizing.finish();
        return tokenizer.special().single().wrap(tokens.ids(), 0, tokens.ids().length);
    }

    private static String spelled(Tokenizer tokenizer, String text) {
        return Arrays.stream(ids(tokenizer, text)).mapToObj(tokenizer::token).collect(Collectors.joining(" "));
    }
}
