package batchfeed.huggingface;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.ernie.SentencePieceModel;
import batchfeed.error.UsageError;
import batchfeed.text.Lowercase;
import batchfeed.tokenize.Tokenizer;
import batchfeed.vocabulary.Vocabulary;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenizerFilesTest {
    @TempDir
    Path folder;

    @Test
    void specialTokensAreFoundByNameOrByTheirUsualSpelling() {
        Tokenizer roberta = HuggingFaceFiles.read(Feeds.tokenizer("roberta")).tokenizer();
        assertThat(IntStream.of(
                                roberta.special().pad(),
                                roberta.special().end(),
                                roberta.special().mask())
                        .mapToObj(roberta::token))
                .containsExactly("<pad>", "</s>", "<mask>");
        assertThat(roberta.special().typesByDefault()).isFalse();
        Tokenizer noPadding =
                HuggingFaceFiles.read(Feeds.tokenizer("split-pattern")).tokenizer();
        assertThat(noPadding.token(noPadding.special().pad())).isEqualTo("<eos>");
    }

    @Test
    void aNamedEndTokenPadsWhenNoPaddingTokenIsNamed() throws IOException {
        Files.copy(Feeds.tokenizer("roberta").resolve("tokenizer.json"), folder.resolve("tokenizer.json"));
        Feeds.write(folder, "tokenizer_config.json", "{\"eos_token\": \"</s>\", \"pad_token\": null}");
        Tokenizer tokenizer = HuggingFaceFiles.read(folder).tokenizer();
        assertThat(tokenizer.token(tokenizer.special().pad())).isEqualTo("</s>");
    }

    @Test
    void theDigestFollowsTheIdsAndNotTheLayout() throws IOException {
        String json = Files.readString(Feeds.tokenizer("roberta").resolve("tokenizer.json"));
        String original = digestOf(json);
        assertThat(digestOf("\uFEFF"
                        + new ObjectMapper().readTree(json).toPrettyString().replace("\n", "\r\n")))
                .isEqualTo(original);
        assertThat(digestOf(json.replace("\"max_length\":16", "\"max_length\":99")))
                .isEqualTo(original);
        assertThat(digestOf(json.replace("\"normalizer\":null", "\"normalizer\":{\"type\":\"Lowercase\"}")))
                .isNotEqualTo(original);
    }

    /** Trainers' checkpoints hold these. */
    @ParameterizedTest
    @CsvSource({
        "classification,194fc55ea4c2aeb030ea06a5",
        "syntax,ba7ff1f7061e3e37b193d53f",
        "translation,42f60ef85453d6cbbe63e868",
        "seq2seq,6e8c62b0d7ee583f76e6dab4",
        "causal-lm,8dd09a86d445cffe0aab3946"
    })
    void releasedFingerprintsNeverChange(String example, String fingerprint) {
        assertThat(Pipeline.load(FeedConfig.load(Path.of("../examples", example, "feed.yaml")))
                        .fingerprint())
                .isEqualTo(fingerprint);
    }

    @Test
    void aFileThatIsNoTokenizerIsNamed() {
        assertThatThrownBy(() -> digestOf("{\"a\": 1}"))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("not a Hugging Face tokenizer.json");
        assertThatThrownBy(() -> digestOf("[PAD]\n[UNK]"))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("tokenizer.json:1: not valid JSON");
        assertThatThrownBy(() -> HuggingFaceFiles.read(folder.resolve("absent")))
                .hasMessageContaining("no such file");
        assertThatThrownBy(() -> SentencePieceModel.load(Feeds.write(folder, "a.model", "words")))
                .hasMessageContaining("not a SentencePiece model");
    }

    @Test
    void aLabelListReadsTheSameHoweverItWasSaved() {
        Feeds.write(folder, "labels.txt", "\uFEFFa \r\n\r\nb c\r\nd");
        assertThat(Vocabulary.ofLabels(Feeds.config(folder, "task: tagging\ntokenizer: {path: t}\nlabels: labels.txt"))
                        .items())
                .containsExactly("a", "b c", "d");
    }

    @Test
    void anAmbiguousListIsRefusedWithItsLine() {
        Feeds.write(folder, "labels.txt", "O\t1\n");
        assertThatThrownBy(() -> Vocabulary.ofLabels(
                        Feeds.config(folder, "task: tagging\ntokenizer: {path: t}\nlabels: labels.txt")))
                .hasMessageContaining("labels.txt:1: a tab");
        assertThatThrownBy(() -> Vocabulary.ofItems(Feeds.write(folder, "a.txt", "x\n\nx\n")))
                .hasMessageContaining("a.txt:3: 'x' is listed twice");
        assertThatThrownBy(() -> Vocabulary.ofModelTokens(Feeds.write(folder, "b.txt", "x\n\ny\n")))
                .hasMessageContaining("b.txt:2: an empty line");
    }

    @ParameterizedTest
    @CsvSource({"ΟΔΟΣ,οδος", "Σ,σ", "ΑΣ.Β,ασ.β", "ΑΣ-Β,ας-β", "Α1Σ,α1σ", "İZ,i\u0307z", "Straße,straße"})
    void lowercasingIsPythons(String text, String lower) {
        assertThat(Lowercase.of(text)).isEqualTo(lower);
    }

    private String digestOf(String json) {
        return HuggingFaceFiles.read(Feeds.write(folder, "tokenizer.json", json))
                .tokenizer()
                .digest();
    }
}
