package batchfeed.task;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TaggingTaskTest {
    private static final String TAGGING = "task: tagging\nlabels: [A, B, C]\ntokenizer: {path: @wordpiece}\n";

    @TempDir
    Path folder;

    @Test
    void aWordWithNoPieceShiftsNoLabel() {
        Feeds feed =
                Feeds.run(folder, TAGGING, "{'words': ['Yes', '\\u200B', 'the', ''], 'tags': ['A', 'B', 'C', 'A']}");
        assertThat(feed.spelled("input_ids")).containsExactly("[CLS] Y ##es [UNK] the [UNK] [SEP]");
        assertThat(feed.spelled("labels")).containsExactly("- A - B C A -");
    }

    @Test
    void eachOfManySimilarTagsKeepsItsId() {
        List<String> tags = IntStream.range(0, 400)
                .mapToObj(id -> (id % 2 == 0 ? "B-" : "Б-") + id / 2)
                .toList();
        String yaml = "task: tagging\ntokenizer: {path: @wordpiece}\nignore-tag: B-7\nlabels: " + tags;
        String[] sentences = Stream.concat(tags.stream(), Stream.of("B-", "B-200", ""))
                .map(tag -> "{'words': ['a'], 'tags': ['" + tag + "']}")
                .toArray(String[]::new);
        Feeds feed = Feeds.run(folder, yaml, sentences);
        assertThat(feed.spelled("labels"))
                .isEqualTo(tags.stream()
                        .map(tag -> tag.equals("B-7") ? "- - -" : "- " + tag + " -")
                        .toList());
        assertThat(feed.codes()).containsExactly("unknown-label", "unknown-label", "unknown-label");
    }

    @Test
    void aLabelThatIsNotUnicodeTakesNoOthersPlace() {
        String yaml = "task: tagging\ntokenizer: {path: @wordpiece}\nlabels: [A, '?', \"\\ud83d\"]";
        assertThat(Feeds.run(folder, yaml, "{'words': ['a'], 'tags': ['?']}").values("labels"))
                .containsExactly("-100 1 -100");
    }

    @Test
    void byteLevelWordsAreNotGluedTogether() {
        String tokenizer = "mode: inference\ntokenizer: {path: @byte-level}\n";
        assertThat(Feeds.run(folder, "task: tagging\n" + tokenizer, "{'words': ['red', 'fox']}")
                        .values("input_ids"))
                .isEqualTo(Feeds.run(folder, "task: classification\n" + tokenizer, "{'text': ' red fox'}")
                        .values("input_ids"));
    }

    @Test
    void aBareSpaceMarkerAddsNoLabel() {
        Feeds feed = Feeds.run(
                folder,
                TAGGING.replace("wordpiece", "unigram"),
                "{'words': ['ok', ',', 'go'], 'tags': ['A', 'B', 'C']}");
        assertThat(feed.spelled("input_ids")).containsExactly("▁o k ▁ , ▁go </s>");
        assertThat(feed.spelled("labels")).containsExactly("A - B - C -");
    }

    @Test
    void theWordAxisCountsSpecialTokens() {
        Feeds feed = Feeds.run(
                folder,
                TAGGING
                        + "ignore-tag: _\ntensors: [word_index, word_labels, word_counts, mean_pooling, first_pooling, words]",
                "{'words': ['Yes'], 'tags': ['B']}",
                "{'words': ['a'], 'tags': ['_']}");
        assertThat(feed.values("word_index")).containsExactly("0 1 1 2", "0 1 2 -1");
        assertThat(feed.spelled("word_labels")).containsExactly("- B -", "- - -");
        assertThat(feed.values("word_counts")).containsExactly("3", "3");
        assertThat(feed.values("mean_pooling").get(0)).isEqualTo("1.0 0.0 0.0 0.0 0.0 0.5 0.5 0.0 0.0 0.0 0.0 1.0");
        assertThat(feed.values("first_pooling").get(0)).isEqualTo("1 0 0 0 1 0 0 0 0 0 0 1");
        assertThat(feed.batches.get(0).strings()).containsEntry("words", List.of(List.of("a"), List.of("Yes")));
        assertThat(feed.batches.get(0).targetCount()).isEqualTo(1);
    }

    @Test
    void truncationKeepsWholeWordsAndIsCounted() {
        Feeds feed = Feeds.run(
                folder,
                TAGGING + "max-length: 5",
                "{'words': ['a', 'zqx'], 'tags': ['A', 'B']}",
                "{'words': ['Mira'], 'tags': ['A']}");
        assertThat(feed.spelled("input_ids")).containsExactly("[CLS] a [SEP]");
        assertThat(feed.truncated()).isEqualTo(1);
        assertThat(feed.codes()).containsExactly("too-long");
    }

    @Test
    void cutKeepsTheFirstTokensWhateverTheyAre() {
        Feeds feed = Feeds.run(
                folder,
                TAGGING + "max-length: 4\noverflow: cut\ntensors: [input_ids, word_index, word_labels]",
                "{'words': ['a', 'zqx', 'y'], 'tags': ['A', 'B', 'C']}");
        assertThat(feed.spelled("input_ids")).containsExactly("[CLS] a z ##q");
        assertThat(feed.values("word_index")).containsExactly("0 1 2 2");
        assertThat(feed.spelled("word_labels")).containsExactly("- A B");
    }

    @Test
    void evaluationSplitsAndLosesNoWord() {
        Feeds feed = Feeds.run(
                folder,
                TAGGING + "mode: eval\nmax-length: 5",
                "{'words': ['a', 'zqx', 'Mira', 'y', 'Yes'], 'tags': ['A', 'B', 'C', 'A', 'B']}");
        assertThat(feed.spelled("input_ids"))
                .containsExactly(
                        "[CLS] a [SEP] [PAD] [PAD]",
                        "[CLS] z ##q ##x [SEP]",
                        "[CLS] M ##i ##r [SEP]",
                        "[CLS] y Y ##es [SEP]");
        assertThat(feed.spelled("labels")).containsExactly("- A - - -", "- B - - -", "- C - - -", "- A B - -");
        assertThat(feed.truncated()).isEqualTo(1);
    }

    @Test
    void badSentencesAreRejectedWithTheirReason() {
        assertThat(Feeds.run(
                                folder,
                                TAGGING,
                                "{'words': [], 'tags': []}",
                                "{'words': ['a']}",
                                "{'words': ['a'], 'tags': []}",
                                "{'words': ['a'], 'tags': ['Z']}")
                        .codes())
                .containsExactly("empty", "missing-field", "length-mismatch", "unknown-label");
    }
}
