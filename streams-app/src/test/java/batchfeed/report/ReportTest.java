package batchfeed.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
    @TempDir
    Path folder;

    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    @Test
    void aBatchIsDrawnWithItsTokensLabelsAndPadding() {
        String shown = show(
                "task: tagging\ntokenizer: {path: @wordpiece}\nlabels: [A, LONG]",
                "{'id': 'one', 'words': ['Yes', 'the'], 'tags': ['LONG', 'A']}",
                "{'words': ['a'], 'tags': ['A']}",
                "{'words': ['a'], 'tags': ['B']}");
        assertThat(shown).isEqualTo("""
                batch 0: 2 rows of 3 to 5 tokens, 20.0% padding
                  input_ids [2, 5]  attention_mask [2, 5]  labels [2, 5]
                  row 0, sentence 1
                    input_ids   [CLS] a [SEP] · ·
                    labels      -     A -     · ·
                  row 1, sentence 0 'one'
                    input_ids   [CLS] Y    ##es the [SEP]
                    labels      -     LONG -    A   -

                rejected 2: the tag 'B' is not among the feed's labels

                2 sentences in 1 batch
                  lengths    shortest 3, median 3, 99% within 5, longest 5
                  tokens     8 real (80.0%), 2 padding
                  unsorted   shuffled batches of 2 rows would be about 80.0% real
                  truncated  0
                  rejected   1 (unknown-label 1)
                """);
    }

    @Test
    void whatIsLearnedIsShownThoughItLiesPastTheEdge() {
        String segments = "{'segments': [{'text': '" + "?".repeat(200) + "', 'train': false}, {'text': 'a"
                + "!".repeat(200) + "b', 'train': true}, {'text': '?', 'train': false}, {'text': 'c', 'train': true}]}";
        assertThat(show("task: causal-lm\ntokenizer: {path: @byte-level}", segments))
                .containsPattern("learned     200 to 401: a ! [! ]+… [! ]+ b\n +learned     403 to 403: c\n");
    }

    @Test
    void aPackedSummaryDoesNotSpeakOfSorting() {
        assertThat(show(
                        "task: causal-lm\ntokenizer: {path: @byte-level}\nbatch: {pack: true}",
                        "{'text': 'a'}",
                        "{'text': 'b'}"))
                .contains("2 sentences in 1 batch\n", "  tokens     4, about 4 a batch, and no padding\n")
                .doesNotContain("unsorted", "learned");
    }

    @Test
    void aBatchOfAnotherFingerprintIsNotSpelledWithOurTokens() {
        Pipeline pipeline = Pipeline.load(Feeds.config(folder, "task: masked-lm\ntokenizer: {path: @wordpiece}"));
        new HumanReport(new PrintStream(bytes, true, UTF_8), pipeline.task().layout(), 1, false)
                .spellingOnly("another"::equals)
                .batch(
                        0,
                        Feeds.run(pipeline, List.of(Feeds.text("the"))).batches.get(0));
        assertThat(bytes.toString(UTF_8)).contains("batch 0", "not drawn").doesNotContain("[CLS]");
    }

    @Test
    void translationRowsShowTheirFeatures() {
        Feeds.write(folder, "list.txt", "a\nN\n");
        assertThat(show(
                        "task: translation\nvocabularies: {source: list.txt, target: list.txt, features: [list.txt]}",
                        "{'text': 'a￨N', 'target': 'a a'}",
                        "{'text': 'a￨N a￨a', 'target': 'a'}"))
                .contains("src         a￨N ·\n", "src         a￨N a￨a\n", "tgt         <s> a </s> ·\n");
    }

    @Test
    void usersTextCannotSteerTheTerminal() {
        assertThat(show(
                        "task: classification\ntokenizer: {path: @wordpiece}\nlabels: [\"\\e[2J\"]",
                        "{'id': '\\u001b]0;x\\n', 'text': 'a', 'label': '\\u001b[2J'}",
                        "{'text': 'a', 'label': '\\u009b\\u202e'}"))
                .contains("'<U+001B>]0;x<U+000A>': <U+001B>[2J", "<U+009B><U+202E>")
                .doesNotContain("\u001b");
    }

    @Test
    void jsonIsALineOfAsciiForEachBatchAndReject() throws IOException {
        Feeds feed = Feeds.run(
                folder,
                "task: tagging\nmode: inference\ntokenizer: {path: @wordpiece}\ntensors: [attention_mask, words]",
                "{'words': ['\\u2028é']}",
                "{'id': 'x'}");
        JsonReport report = new JsonReport(bytes, false);
        report.batch(4, feed.batches.get(0));
        report.rejected(feed.rejects.get(0));
        List<String> lines = bytes.toString(UTF_8).lines().toList();
        assertThat(lines.get(0))
                .startsWith("{\"number\":4,\"positions\":[0],\"ids\":[null],")
                .endsWith(
                        "\"tensors\":{\"attention_mask\":{\"dtype\":\"int8\",\"shape\":[1,3],\"values\":[1,1,1]}},\"strings\":{\"words\":[[\"\\u2028\\u00E9\"]]}}");
        assertThat(new ObjectMapper().readTree(lines.get(1)).get("rejected").asInt())
                .isEqualTo(1);
    }

    private String show(String yaml, String... sentences) {
        Pipeline pipeline = Pipeline.load(Feeds.config(folder, yaml));
        Feeds feed = Feeds.run(
                pipeline, Arrays.stream(sentences).map(Feeds::sentence).toList());
        HumanReport report = new HumanReport(
                new PrintStream(bytes, true, UTF_8), pipeline.task().layout(), 1, false);
        feed.batches.forEach(batch -> report.batch(0, batch));
        feed.rejects.forEach(report::rejected);
        report.finish();
        return bytes.toString(UTF_8);
    }
}
