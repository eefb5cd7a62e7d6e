package batchfeed.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import batchfeed.error.UsageError;
import batchfeed.record.Batch;
import batchfeed.record.Sentence;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LanguageModelTasksTest {
    private static final String CAUSAL = "task: causal-lm\ntokenizer: {path: @split-pattern}\n";
    private static final String MASKED = "task: masked-lm\ntokenizer: {path: @wordpiece}\n";

    @TempDir
    Path folder;

    @Test
    void paddingWithTheEndTokenDoesNotHideTheRealOne() {
        Feeds feed =
                Feeds.run(folder, CAUSAL.replace("split-pattern", "byte-level"), "{'text': '5'}", "{'text': '567'}");
        assertThat(feed.spelled("labels")).containsExactly("5 <|endoftext|> - -", "5 6 7 <|endoftext|>");
        assertThat(feed.values("attention_mask")).containsExactly("1 1 0 0", "1 1 1 1");
        assertThat(feed.batches.get(0).targetCount()).isEqualTo(4);
    }

    @Test
    void onlyTargetsAndTrainedSegmentsAreLearned() {
        Feeds feed = Feeds.run(
                folder,
                CAUSAL,
                "{'text': '1', 'target': '2'}",
                "{'text': '<bos>1', 'target': '2<eos>'}",
                "{'segments': [{'text': '1', 'train': false}, {'text': '2', 'train': true}, {'text': '3', 'train': false}]}");
        assertThat(feed.spelled("input_ids")).containsExactly("<bos> 1 2 <eos>", "<bos> 1 2 <eos>", "<bos> 1 2 3");
        assertThat(feed.spelled("labels")).containsExactly("- - 2 <eos>", "- - 2 <eos>", "- - 2 -");
    }

    @Test
    void aPromptThatFillsTheRowIsRejected() {
        Feeds feed = Feeds.run(
                folder,
                CAUSAL + "max-length: 4",
                "{'text': '12345', 'target': '6'}",
                "{'text': '1', 'target': '2345'}");
        assertThat(feed.rejects)
                .singleElement()
                .satisfies(reject -> assertThat(reject.reason()).contains("the prompt fills max-length 4"));
        assertThat(feed.spelled("labels")).containsExactly("- - 2 3");
    }

    @Test
    void inferenceIsPaddedOnTheLeftWithNothingAppended() {
        Feeds feed = Feeds.run(folder, CAUSAL + "mode: inference", "{'text': '1', 'target': '9'}", "{'text': '123'}");
        assertThat(feed.spelled("input_ids")).containsExactly("<eos> <eos> <bos> 1", "<bos> 1 2 3");
        assertThat(feed.values("attention_mask")).containsExactly("0 0 1 1", "1 1 1 1");
    }

    @Test
    void inferenceCutsALongPromptsBeginning() {
        Feeds feed = Feeds.run(folder, CAUSAL + "mode: inference\nmax-length: 4", "{'text': '123456'}");
        assertThat(feed.spelled("input_ids")).containsExactly("<bos> 4 5 6");
        assertThat(feed.truncated()).isEqualTo(1);
    }

    @Test
    void aBlankTargetIsRejected() {
        Feeds feed = Feeds.run(folder, CAUSAL, "{'text': '1', 'target': ''}", "{'text': '1', 'target': ' \\n\\u00a0'}");
        assertThat(feed.codes()).containsExactly("no-target", "no-target");
    }

    @Test
    void aRenderedConversationHasOnlyWhatItsTemplateWrote() {
        String segments = "'segments': [{'text': '1', 'train': false}, {'text': '2', 'train': true}]";
        Feeds feed = Feeds.run(folder, CAUSAL, "{" + segments + ", 'template_applied': true}");
        assertThat(feed.spelled("input_ids")).containsExactly("1 2");
        assertThat(feed.spelled("labels")).containsExactly("- 2");
    }

    @Test
    void splittingCutsBetweenWordsAndLosesNoToken() {
        Feeds feed = Feeds.run(
                folder,
                CAUSAL + "max-length: 4\noverflow: split\nbatch: {max-sentences: 1}",
                "{'text': '12 34 56789'}");
        assertThat(feed.spelled("input_ids")).containsExactly("<bos> 1 2", "Ġ 3 4", "Ġ 5 6 7", "8 9 <eos>");
        assertThat(Feeds.run(
                                folder,
                                MASKED + "mode: inference\nmax-length: 5\noverflow: split",
                                "{'text': 'a a zqx y'}")
                        .spelled("input_ids"))
                .containsExactly("[CLS] a a [SEP] [PAD]", "[CLS] z ##q ##x [SEP]", "[CLS] y [SEP] [PAD] [PAD]");
    }

    @Test
    void splittingAlsoFindsWordsThatNoSpaceEnds() {
        assertThat(Feeds.run(folder, MASKED + "mode: inference\nmax-length: 5\noverflow: split", "{'text': 'a\\nzqx'}")
                        .spelled("input_ids"))
                .containsExactly("[CLS] a [SEP] [PAD] [PAD]", "[CLS] z ##q ##x [SEP]");
    }

    @Test
    void packedDocumentsStartAfresh() {
        Feeds feed = Feeds.run(
                folder,
                CAUSAL
                        + "batch: {pack: true}\ntensors: [input_ids, labels, position_ids, seq_idx, cu_seq_lens_q, max_length_k]",
                "{'text': '1'}",
                "{'text': '23'}");
        assertThat(feed.spelled("input_ids")).containsExactly("<bos> 2 3 <eos> <bos> 1 <eos>");
        assertThat(feed.spelled("labels")).containsExactly("- 2 3 <eos> - 1 <eos>");
        assertThat(feed.values("position_ids")).containsExactly("0 1 2 3 0 1 2");
        assertThat(feed.values("seq_idx")).containsExactly("0 0 0 0 1 1 1");
        assertThat(feed.values("cu_seq_lens_q")).containsExactly("0 4 7");
        assertThat(feed.values("max_length_k")).containsExactly("4");
        assertThat(feed.positions()).containsExactly(List.of(1L, 0L));
    }

    @Test
    void theShortestSentenceAlwaysHasOneTarget() {
        Feeds feed = Feeds.run(Pipeline.load(Feeds.config(folder, MASKED)), Collections.nCopies(1000, Feeds.text("a")));
        assertThat(feed.spelled("labels")).hasSize(1000).containsOnly("- a -");
    }

    @Test
    void maskingHitsItsRatesDiffersByWindowAndRepeats() {
        Pipeline pipeline = Pipeline.load(Feeds.config(folder, MASKED + "window: {sentences: 2000}"));
        List<Sentence> sentences = Collections.nCopies(4000, Feeds.text("the ".repeat(50)));
        Feeds feed = Feeds.run(pipeline, sentences);
        List<String> rows = feed.spelled("input_ids");
        List<String> tokens = List.of(String.join(" ", rows).split(" ", -1));
        double chosen =
                (double) feed.batches.stream().mapToLong(Batch::targetCount).sum();
        double masked = Collections.frequency(tokens, "[MASK]");
        double replaced = 200_000 - Collections.frequency(tokens, "the") - masked;
        assertThat(chosen / 200_000).isBetween(0.149, 0.151);
        assertThat(masked / chosen).isBetween(0.79, 0.81);
        assertThat(replaced / chosen).isBetween(0.093, 0.107);
        assertThat(Collections.frequency(tokens, "[SEP]")).isEqualTo(4000);
        assertThat(rows.get(0)).isNotEqualTo(rows.get(2000));
        assertThat(Feeds.run(pipeline, sentences).spelled("input_ids")).isEqualTo(rows);
    }

    @Test
    void maskingNeedsAMaskToken() {
        assertThatThrownBy(() -> Feeds.run(folder, MASKED.replace("wordpiece", "unigram")))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("no mask token");
    }

    @Test
    void seq2seqShortensEachSideAloneAndSortsByBoth() {
        Feeds feed = Feeds.run(
                folder,
                "task: seq2seq\ntokenizer: {path: @unigram}\nmax-length: 3",
                "{'text': 'go', 'target': 'go go go go'}",
                "{'text': 'go', 'target': 'go'}",
                "{'text': 'go'}");
        assertThat(feed.spelled("input_ids")).containsOnly("▁go </s>");
        assertThat(feed.spelled("labels")).containsExactly("▁go ▁go </s>", "▁go </s> -");
        assertThat(feed.positions()).containsExactly(List.of(1L, 0L));
        assertThat(feed.codes()).containsExactly("missing-field");
    }
}
