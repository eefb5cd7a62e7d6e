package batchfeed.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.error.UsageError;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FeedConfigTest {
    private static final String BASE = "task: masked-lm\ntokenizer: {path: t.json}\n";

    @TempDir
    Path folder;

    @Test
    void defaultsAreTheDocumentedOnes() {
        FeedConfig config = Feeds.config(folder, BASE);
        assertThat(config.window()).isEqualTo(new WindowConfig(16_384, 16_000_000, Duration.ofSeconds(5), false, 1));
        assertThat(config.batch())
                .isEqualTo(new BatchConfig(
                        4096,
                        BatchConfig.UNLIMITED,
                        8_000_000,
                        false,
                        1,
                        List.of(),
                        false,
                        true,
                        0,
                        1,
                        false,
                        List.of(),
                        false));
        assertThat(config.maxLength()).isEqualTo(512);
        assertThat(config.tokenizer().path()).isEqualTo(folder.resolve("t.json"));
        assertThat(config.topics().sentences()).isEqualTo("test.sentences");
    }

    @Test
    void theDefaultTokenBudgetYieldsToMaxSentences() {
        assertThat(Feeds.config(folder, BASE + "batch: {max-sentences: 8}")
                        .batch()
                        .maxTokens())
                .isEqualTo(BatchConfig.UNLIMITED);
    }

    @Test
    void aRowIsNeverLongerThanTheBudgetAfterRounding() {
        assertThat(Feeds.config(folder, BASE + "batch: {max-tokens: 100, pad-to-multiple-of: 8}")
                        .maxLength())
                .isEqualTo(96);
    }

    @Test
    void labelsStayAsTyped() {
        assertThat(Feeds.config(folder, "task: classification\ntokenizer: {path: t}\nlabels: [no, 007, 1.0, null]")
                        .labels()
                        .inline())
                .containsExactly("no", "007", "1.0", "null");
    }

    @Test
    void aFileSavedOnWindowsReadsTheSame() {
        Path file = Feeds.write(
                folder,
                "windows.yaml",
                "\uFEFFname: test\r\n\r\ntask: Masked-LM\r\ntokenizer:\r\n  path: t.json\r\nwindow: {max-wait: 1.5S}");
        FeedConfig config = FeedConfig.load(file);
        assertThat(config.task()).isEqualTo(TaskKind.MASKED_LM);
        assertThat(config.window().maxWait()).isEqualTo(Duration.ofMillis(1500));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            batch: {max_tokens: 3} | feed.yaml:4: batch.max_tokens: unknown key; did you mean 'max-tokens'?
            mode:\u00A0eval | feed.yaml:4: a no-break space
            window: {colour: red} | the known ones are leftover, max-bytes, max-wait, min-sentences, sentences
            Window: {} | did you mean 'window'?
            window: {max-wait: 5} | window.max-wait: expected a time with its unit
            window: {sentences: 0} | window.sentences: expected a number from 1 to 1000000, not '0'
            window: 5 | window: expected keys and values
            mode: training | mode: expected one of train, eval, inference, not 'training'
            task: tagging | task: the key is given twice
            labels: [a] | labels: task masked-lm does not use this key
            batch: {pack: true} | batch.pack: task masked-lm cannot pack
            tensors: [] | tensors: name at least one
            fields: {txt: body} | did you mean 'text'?
            topics: {sentences: test.batches} | the feed writes that topic itself
            kafka: {a: [secret | not valid YAML
            """)
    void aWrongConfigIsRefusedWithItsKeyAndTheFix(String line, String message) {
        assertThatThrownBy(() -> Feeds.config(folder, BASE + line))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("secret");
    }

    @Test
    void endlessNestingIsRefused() {
        assertThatThrownBy(() -> Feeds.config(folder, BASE + "kafka: " + "[".repeat(100_000)))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("Nesting");
    }

    @Test
    void secretsComeFromTheEnvironmentAndAreNeverPrinted() {
        FeedConfig config = Feeds.config(folder, BASE + "kafka: {password: 'a ${WORD} b', key: hunter2}");
        assertThat(config.kafka().resolve(Map.of("WORD", "$1\\"))).containsEntry("password", "a $1\\ b");
        assertThat(config.toString()).doesNotContain("hunter2");
        assertThatThrownBy(() -> config.kafka().resolve(Map.of())).hasMessageContaining("WORD is not set");
    }
}
