package batchfeed.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.Logs;
import batchfeed.error.UsageError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Truncating and padding on the left. */
class SidesTest {
    private static final String LEFT = "batch: {padding-side: left}\n";

    @TempDir
    Path folder;

    @Test
    void aTokenizerThatTruncatesOnTheLeftKeepsEachSegmentsEnd() throws IOException {
        String tokenizer = truncatingLeft("wordpiece");
        Feeds pair = Feeds.run(
                folder,
                tokenizer + "task: classification\nlabels: [x]\nmax-length: 6\ntensors: [input_ids, offsets]",
                "{'text': 'a b c', 'text_pair': 'x y', 'label': 'x'}");
        assertThat(pair.spelled("input_ids")).containsExactly("[CLS] b c [SEP] y [SEP]");
        assertThat(pair.values("offsets")).containsExactly("0 0 2 3 4 5 0 0 2 3 0 0");

        Feeds seq2seq =
                Feeds.run(folder, tokenizer + "task: seq2seq\nmax-length: 4", "{'text': 'a b c', 'target': 'x y z'}");
        assertThat(seq2seq.spelled("input_ids")).containsExactly("[CLS] b c [SEP]");
        assertThat(seq2seq.spelled("labels")).containsExactly("[CLS] y z [SEP]");

        assertThat(Feeds.run(
                                folder,
                                tokenizer + "task: masked-lm\nmode: inference\nmax-length: 4\noverflow: cut",
                                "{'text': 'a b c x'}")
                        .spelled("input_ids"))
                .containsExactly("[CLS] a b c");
    }

    @Test
    void taggingThenKeepsTheLastWholeWords() throws IOException {
        Feeds feed = Feeds.run(
                folder,
                truncatingLeft("wordpiece") + "task: tagging\nlabels: [A, B]\nmax-length: 6",
                "{'words': ['a', 'zqx', 'b', 'c'], 'tags': ['A', 'A', 'A', 'B']}",
                "{'words': ['a', 'zqxzq'], 'tags': ['A', 'A']}");
        assertThat(feed.spelled("input_ids")).containsExactly("[CLS] b c [SEP]");
        assertThat(feed.spelled("labels")).containsExactly("- A B -");
        assertThat(feed.codes()).containsExactly("too-long");
    }

    @Test
    void causalLmThenKeepsItsBeginningTokenAndTheTarget() throws IOException {
        Feeds feed = Feeds.run(
                folder,
                truncatingLeft("split-pattern") + "task: causal-lm\nmax-length: 4",
                "{'text': '12345', 'target': '67'}");
        assertThat(feed.spelled("input_ids")).containsExactly("<bos> 5 6 7");
        assertThat(feed.spelled("labels")).containsExactly("- - 6 7");
    }

    @Test
    void paddingOnTheLeftMovesOnlyTheTokenAxis() {
        Feeds feed = Feeds.run(
                folder,
                LEFT + "task: tagging\ntokenizer: {path: @wordpiece}\nlabels: [A]\n"
                        + "tensors: [input_ids, attention_mask, labels, word_index, word_labels, first_pooling, mean_pooling]",
                "{'words': ['a'], 'tags': ['A']}",
                "{'words': ['a', 'b'], 'tags': ['A', 'A']}");
        assertThat(feed.spelled("input_ids").get(0)).isEqualTo("[PAD] [CLS] a [SEP]");
        assertThat(feed.values("attention_mask").get(0)).isEqualTo("0 1 1 1");
        assertThat(feed.spelled("labels").get(0)).isEqualTo("- - A -");
        assertThat(feed.values("word_index").get(0)).isEqualTo("-1 0 1 2");
        assertThat(feed.spelled("word_labels").get(0)).isEqualTo("- A - -");
        assertThat(feed.values("first_pooling").get(0)).isEqualTo("0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 0");
        assertThat(feed.values("mean_pooling").get(0).replace(".0", "")).isEqualTo("0 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0");
    }

    @Test
    void paddingOnTheLeftNeverPredictsADocumentsFirstToken() {
        Feeds feed = Feeds.run(
                folder, LEFT + "task: causal-lm\ntokenizer: {path: @split-pattern}", "{'text': '1'}", "{'text': '12'}");
        assertThat(feed.spelled("input_ids")).containsExactly("<eos> <bos> 1 <eos>", "<bos> 1 2 <eos>");
        assertThat(feed.spelled("labels")).containsExactly("- - 1 <eos>", "- 1 2 <eos>");
    }

    @Test
    void aTokenizerThatPadsOnTheLeftGivesANoticeUntilTheConfigChooses() throws IOException {
        Files.copy(Feeds.tokenizer("wordpiece").resolve("tokenizer.json"), folder.resolve("tokenizer.json"));
        Feeds.write(folder, "tokenizer_config.json", "{\"padding_side\": \"left\"}");
        String config = "task: classification\nlabels: [x]\ntokenizer: {path: tokenizer.json}\n";
        assertThat(Logs.during(() -> Feeds.run(folder, config))).containsOnlyOnce("batch.padding-side");
        for (String chosen : List.of(LEFT, "batch: {padding-side: right}")) {
            assertThat(Logs.during(() -> Feeds.run(folder, config + chosen))).doesNotContain("padding-side");
        }
    }

    @Test
    void aTaskThatCannotPadOnTheLeftSaysSo() {
        Feeds.write(folder, "words.txt", "a\n");
        assertThatThrownBy(() -> Feeds.run(
                        folder, LEFT + "task: translation\nvocabularies: {source: words.txt, target: words.txt}"))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("padding-side");
    }

    private String truncatingLeft(String name) throws IOException {
        Files.copy(Feeds.tokenizer(name).resolve("tokenizer.json"), folder.resolve("tokenizer.json"));
        Feeds.write(folder, "tokenizer_config.json", "{\"truncation_side\": \"left\"}");
        return "tokenizer: {path: tokenizer.json}\n";
    }
}
