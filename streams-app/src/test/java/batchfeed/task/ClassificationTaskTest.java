package batchfeed.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClassificationTaskTest {
    private static final String BERT = "task: classification\nmode: inference\ntokenizer: {path: @wordpiece}\n";

    @TempDir
    Path folder;

    @Test
    void ofTwoHugeSegmentsTheOneWithMoreTokensKeepsTheOddOne() {
        String pair = "{'text': '%s', 'text_pair': '%s'}";
        String fewer = "a     ".repeat(30_000);
        String more = "b ".repeat(30_001);
        assertThat(Feeds.run(
                                folder,
                                "task: classification\nmode: inference\ntokenizer: {path: @wordpiece}\nmax-length: 6",
                                pair.formatted(fewer, more),
                                pair.formatted(more, fewer),
                                pair.formatted(fewer + "a a", more),
                                pair.formatted(fewer + "a", more))
                        .spelled("input_ids"))
                .containsExactly(
                        "[CLS] a [SEP] b b [SEP]",
                        "[CLS] b b [SEP] a [SEP]",
                        "[CLS] a a [SEP] b [SEP]",
                        "[CLS] a [SEP] b b [SEP]");
    }

    @Test
    void aPairGetsTypesLabelsAndOffsetsInCodePoints() {
        Feeds feed = Feeds.run(
                folder,
                "task: classification\ntokenizer: {path: @wordpiece}\nlabels: [a, 7]\ntensors: [input_ids, token_type_ids, labels, lengths, offsets]",
                "{'text': '🙂 the', 'text_pair': 'river', 'label': 7}",
                "{'text': 'a', 'text_pair': '', 'label': 'a'}");
        assertThat(feed.spelled("input_ids"))
                .containsExactly("[CLS] [UNK] the [SEP] river [SEP]", "[CLS] a [SEP] [PAD] [PAD] [PAD]");
        assertThat(feed.values("token_type_ids")).containsExactly("0 0 0 0 1 1", "0 0 0 0 0 0");
        assertThat(feed.values("offsets").get(0)).isEqualTo("0 0 0 1 2 5 0 0 0 5 0 0");
        assertThat(feed.values("labels")).containsExactly("1", "0");
        assertThat(feed.values("lengths")).containsExactly("6", "3");
    }

    @Test
    void aPairKeepsItsShortSideAndEverySpecialToken() {
        Feeds feed = Feeds.run(
                folder,
                BERT + "max-length: 8",
                "{'text': 'y', 'text_pair': '" + "the ".repeat(20) + "'}",
                "{'text': 'a a a a', 'text_pair': 'y y y y'}",
                "{'text': 'a a a a a', 'text_pair': 'y y y y'}");
        assertThat(feed.spelled("input_ids"))
                .containsExactly(
                        "[CLS] y [SEP] the the the the [SEP]",
                        "[CLS] a a [SEP] y y y [SEP]",
                        "[CLS] a a a [SEP] y y [SEP]");
        assertThat(feed.truncated()).isEqualTo(3);
    }

    @Test
    void twoVeryLongSegmentsAreShortenedWithoutAProductOfTheirLengths() {
        String words = "the ".repeat(20_000);
        assertThat(Feeds.run(
                                folder,
                                BERT + "max-length: 32\ntensors: [lengths, offsets]",
                                "{'text': '" + words + "', 'text_pair': '" + words + "'}")
                        .values("lengths"))
                .containsExactly("32");
    }

    @ParameterizedTest
    @ValueSource(strings = {"[lengths]", "[lengths, offsets]"})
    void theLibraryTruncatesNothingBehindOurBack(String tensors) {
        String yaml = "task: classification\nmode: inference\ntokenizer: {path: @roberta}\nmax-length: 1024\ntensors: "
                + tensors;
        assertThat(Feeds.run(folder, yaml, "{'text': '" + " the".repeat(700) + "'}")
                        .values("lengths"))
                .containsExactly("702");
    }

    @Test
    void oneLongRowFollowsOverflowAndTheOthersArrive() {
        String[] sentences = {"{'text': 'a'}", "{'text': '" + "a ".repeat(38) + "'}", "{'text': 'y'}"};
        String budget = BERT + "batch: {max-tokens: 32}\noverflow: ";
        assertThat(Feeds.run(folder, budget + "truncate", sentences)
                        .spelled("input_ids")
                        .get(1))
                .isEqualTo("[CLS] " + "a ".repeat(30) + "[SEP]");
        assertThat(Feeds.run(folder, budget + "cut", sentences)
                        .spelled("input_ids")
                        .get(1))
                .isEqualTo("[CLS]" + " a".repeat(31));
        Feeds rejecting = Feeds.run(folder, budget + "reject", sentences);
        assertThat(rejecting.codes()).containsExactly("too-long");
        assertThat(rejecting.positions()).containsExactly(List.of(0L, 2L));
    }

    @Test
    void badSentencesAreRejectedWithTheirReason() {
        assertThat(Feeds.run(
                                folder,
                                "task: classification\ntokenizer: {path: @wordpiece}\nlabels: [a]",
                                "{'label': 'a'}",
                                "{'text': 'a'}",
                                "{'text': ' ', 'label': 'a'}",
                                "{'text': '\\u200B', 'label': 'a'}",
                                "{'text': 'a', 'label': 'b'}")
                        .codes())
                .containsExactly("missing-field", "missing-field", "empty", "empty", "unknown-label");
    }

    @Test
    void aTensorThatTheFeedLacksIsRefusedAtStart() {
        assertThatThrownBy(() -> Feeds.run(folder, BERT + "tensors: [labels]"))
                .hasMessageContaining("mode inference has no labels");
        assertThatThrownBy(() -> Feeds.run(folder, BERT + "tensors: [ids]"))
                .hasMessageContaining("choose from input_ids");
        assertThatThrownBy(() -> Feeds.run(folder, BERT + "batch: {trailing-axis: [offsets]}"))
                .hasMessageContaining("not a tensor of this feed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            type: space | AB  i\u00A0ab 你 | [CLS] ab [UNK] 你 [SEP] | 0 0 0 2 4 8 9 10 0 0
            type: space, lowercase: false | AB ab | [CLS] [UNK] ab [SEP] | 0 0 0 2 3 5 0 0
            type: char | Abc你\u00A0abx | [CLS] ab ##c 你 [UNK] [SEP] | 0 0 0 2 2 3 3 4 5 8 0 0
            type: char | İ🙂ab | [CLS] i [UNK] [UNK] ab [SEP] | 0 0 0 1 0 1 1 2 2 4 0 0
            type: char, pieces: sentencepiece | xab i | [CLS] ▁x ab [UNK] [SEP] | 0 0 0 1 1 3 4 5 0 0
            """)
    void erniesTokenizersPointIntoTheTextAsGiven(String settings, String text, String tokens, String offsets) {
        Feeds.write(folder, "vocab.txt", "[UNK]\t0\n[PAD]\n[CLS]\n[SEP]\nab\n##c\n你\ni\n▁x\n");
        String yaml = "task: classification\nmode: inference\ntokenizer: {vocabulary: vocab.txt, " + settings + "}\n";
        String sentence = "{'text': '" + text + "'}";
        assertThat(Feeds.run(folder, yaml, sentence).spelled("input_ids")).containsExactly(tokens);
        assertThat(Feeds.run(folder, yaml + "tensors: [offsets]", sentence).values("offsets"))
                .containsExactly(offsets);
    }

    @Test
    void sentencePieceGivesTheLibrarysIdsOrThoseOfAVocabulary() {
        String yaml = "task: classification\nmode: inference\ntokenizer: {type: sentencepiece, path: @pieces.model";
        assertThat(Feeds.run(folder, yaml + "}", "{'text': 'The ferry waits 🙂'}")
                        .values("input_ids"))
                .containsExactly("1 3 40 18 59 72 6 4 0 2");
        Feeds.write(folder, "vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n▁the\n▁boat\n🙂\n");
        Feeds.write(folder, "dictionary.txt", "The\nboat\nboats\n");
        assertThat(Feeds.run(
                                folder,
                                yaml + ", vocabulary: vocab.txt, dictionary: dictionary.txt}",
                                "{'text': 'Theboats 🙂'}")
                        .spelled("input_ids"))
                .containsExactly("[CLS] ▁the ▁boat [UNK] [UNK] 🙂 [SEP]");
    }
}
