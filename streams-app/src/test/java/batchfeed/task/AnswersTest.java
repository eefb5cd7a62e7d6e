package batchfeed.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.record.Rejected;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Classification's problems, and the numbers that any task can carry. */
class AnswersTest {
    private static final String TOKENIZER = "tokenizer: {path: @wordpiece}\n";
    private static final String MULTI = TOKENIZER + "task: classification\nproblem: multi-label\nlabels: [a, b, c]\n";

    @TempDir
    Path folder;

    @Test
    void multiLabelGivesAFloatForEachClass() {
        Feeds feed = Feeds.run(
                folder,
                MULTI + "batch: {trailing-axis: true}",
                "{'text': 'a', 'labels': ['c', 'a']}",
                "{'text': 'a', 'labels': []}",
                "{'text': 'a', 'labels': ['d']}",
                "{'text': 'a', 'label': 'a'}");

        assertThat(feed.values("labels")).containsExactly("1.0 0.0 1.0", "0.0 0.0 0.0");
        assertThat(feed.batches.get(0).tensor("labels").orElseThrow().shape()).containsExactly(2, 3);
        assertThat(feed.codes()).containsExactly("unknown-label", "missing-field");
    }

    @Test
    void regressionGivesEachRowsScore() {
        Feeds feed = Feeds.run(
                folder,
                TOKENIZER + "task: classification\nproblem: regression",
                "{'text': 'a', 'score': 3}",
                "{'text': 'a', 'text_pair': 'y', 'score': -0.25}",
                "{'text': 'a', 'label': 1}",
                "{'text': 'a', 'score': Infinity}");

        assertThat(feed.values("labels")).containsExactly("3.0", "-0.25");
        assertThat(feed.batches.get(0).tensor("labels").orElseThrow().shape()).containsExactly(2);
        assertThat(feed.codes()).containsExactly("missing-field", "bad-number");
    }

    @Test
    void aVectorOfZerosAndOnesIsNotTakenForLabelsOfThoseNames() {
        Feeds feed = Feeds.run(
                folder,
                MULTI.replace("a, b, c", "0, 1, 2"),
                "{'text': 'a', 'labels': [0, 0, 1]}",
                "{'text': 'a', 'labels': [0, 1]}");

        assertThat(feed.values("labels")).containsExactly("1.0 1.0 0.0");
        assertThat(feed.rejects)
                .singleElement()
                .extracting(Rejected::reason)
                .asString()
                .contains("list the names");
    }

    @Test
    void columnsAreCarriedByEveryRowAndDocument() {
        String[] sentences = {
            "{'text': 'a a a a a', 'weight': 0.5}",
            "{'text': 'a', 'weight': '2'}",
            "{'text': 'a'}",
            "{'text': 'a', 'weight': 1e39}"
        };

        Feeds split = Feeds.run(
                folder,
                TOKENIZER + "task: masked-lm\ncolumns: [weight]\nmax-length: 5\noverflow: split\ntensors: [input_ids]",
                sentences);
        assertThat(split.values("weight")).containsExactly("0.5", "0.5", "2.0");
        assertThat(split.codes()).containsExactly("missing-field", "bad-number");

        Feeds packed = Feeds.run(
                folder,
                "tokenizer: {path: @byte-level}\ntask: causal-lm\ncolumns: [weight]\nbatch: {pack: true}",
                sentences);
        assertThat(packed.values("weight")).containsExactly("0.5", "2.0");
    }

    @Test
    void aColumnCannotHideATensorOrAField() {
        assertThatThrownBy(() -> Feeds.run(folder, MULTI + "columns: [lengths]"))
                .hasMessageContaining("a tensor lengths of its own");
        assertThatThrownBy(() -> Feeds.run(folder, MULTI + "columns: [label]"))
                .hasMessageContaining("a field of every sentence");
    }

    @Test
    void aRequiredFieldMustBeThere() {
        Feeds feed = Feeds.run(
                folder,
                "tokenizer: {path: @byte-level}\ntask: causal-lm\nrequire: [target]",
                "{'text': 'a'}",
                "{'text': 'a', 'target': ' y'}");

        assertThat(feed.codes()).containsExactly("missing-field");
        assertThat(feed.positions()).containsExactly(List.of(1L));
    }
}
