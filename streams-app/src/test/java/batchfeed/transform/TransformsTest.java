package batchfeed.transform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.error.UsageError;
import batchfeed.record.BadSentence;
import batchfeed.record.Sentence;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TransformsTest {
    private static final String TRANSLATION =
            "task: translation\nvocabularies: {source: s, target: t, features: [f]}\n";
    private static final String TAGGING = "task: tagging\ntokenizer: {path: t}\nlabels: [A]\n";
    private static final String SEQ2SEQ = "task: seq2seq\ntokenizer: {path: t}\n";

    @TempDir
    Path folder;

    @Test
    void aSentencesSourcePicksItsTransforms() {
        Transforms transforms = Transforms.load(
                Feeds.config(
                        folder,
                        SEQ2SEQ
                                + "sources: {web: {transforms: [lowercase]}, default: {transforms: [{suffix: {target: '!'}}]}}"),
                true);
        assertThat(transforms.apply(Feeds.sentence("{'source': 'web', 'text': 'A', 'target': 'B'}"), new Random(0)))
                .isEqualTo(Feeds.sentence("{'source': 'web', 'text': 'a', 'target': 'b'}"));
        assertThat(transforms.apply(Feeds.sentence("{'text': 'A', 'target': 'B'}"), new Random(0)))
                .isEqualTo(Feeds.sentence("{'text': 'A', 'target': 'B !'}"));
    }

    @Test
    void piecesRepeatTheirFeaturesAndMoveTheLinks() {
        assertThat(apply(
                        TRANSLATION,
                        "lowercase, {sentencepiece: {path: @pieces.model}}, {prefix: {text: <de>￨X, target: go}}",
                        "{'text': 'The￨D boats￨N', 'target': 'Bridges the', 'alignment': '0-1 1-0'}"))
                .isEqualTo(
                        Feeds.sentence(
                                "{'text': '<de>￨X ▁the￨D ▁boat￨N s￨N', 'target': 'go ▁bridge s ▁the', 'alignment': '1-3 2-1 2-2 3-1 3-2'}"));
    }

    @Test
    void linksCannotMultiplyWithoutBound() {
        String word = "ab".repeat(200);
        assertThatThrownBy(() -> apply(
                        TRANSLATION,
                        "{sentencepiece: {path: @pieces.model}}",
                        "{'text': '" + word + "￨N', 'target': '" + word + "', 'alignment': '0-0'}"))
                .isInstanceOf(BadSentence.class)
                .hasMessageContaining("so many pieces");
    }

    @Test
    void dropoutKeepsTheSpaceBeforeATarget() {
        assertThat(apply(SEQ2SEQ, "{dropout: {rate: 0}}", "{'text': 'Answer: '}")
                        .text())
                .isEqualTo("Answer: ");
    }

    @Test
    void addedWordsGetTheIgnoredTag() {
        assertThat(apply(TAGGING + "ignore-tag: _\n", "{prefix: x y}, {suffix: z}", "{'words': ['a'], 'tags': ['A']}"))
                .isEqualTo(Feeds.sentence("{'words': ['x', 'y', 'a', 'z'], 'tags': ['_', '_', 'A', '_']}"));
    }

    @Test
    void dropoutKeepsTagsAndLinksWithTheirWordsAndNeverDropsAll() {
        Transforms tagging = load(TAGGING, "{dropout: {rate: 0.5}}", true);
        Transforms translation = load(TRANSLATION, "{dropout: {rate: 0.5}}", true);
        Random random = new Random(3);
        int kept = 0;
        for (int i = 0; i < 1000; i++) {
            Sentence words = tagging.apply(
                    Feeds.sentence("{'words': ['0', '1', '2', '3'], 'tags': ['0', '1', '2', '3']}"), random);
            assertThat(words.tags()).isNotEmpty().isEqualTo(words.words());
            kept += words.words().size();
            Sentence pair = translation.apply(
                    Feeds.sentence("{'text': '0￨a 1￨b 2￨c', 'target': '0 1 2', 'alignment': '0-0 1-1 2-2'}"), random);
            List<String> source = FeaturedText.split(pair.text());
            assertThat(FeaturedText.split(pair.alignment()))
                    .isEqualTo(IntStream.range(0, source.size())
                            .mapToObj(place -> place + "-" + source.get(place).charAt(0))
                            .toList());
        }
        assertThat(kept).isBetween(1950, 2170);
    }

    @Test
    void dropoutIsForTrainingOnly() {
        String yaml =
                "task: seq2seq\ntokenizer: {path: @unigram}\nsources: {default: {transforms: [{dropout: {rate: 1}}]}}\nmode: ";
        String sentence = "{'text': 'go go', 'target': 'go'}";
        assertThat(Feeds.run(folder, yaml + "train", sentence).spelled("input_ids"))
                .containsExactly("▁go </s>");
        assertThat(Feeds.run(folder, yaml + "eval", sentence).spelled("input_ids"))
                .containsExactly("▁go ▁go </s>");
    }

    @Test
    void aFilteredSentenceIsRejectedAsItWasPosted() {
        Feeds feed = Feeds.run(
                folder,
                "task: seq2seq\ntokenizer: {path: @unigram}\nsources: {default: {transforms: [lowercase, {filter: {max-words: 3, max-ratio: 2}}]}}",
                "{'text': 'A b c d', 'target': 'a b c'}",
                "{'text': 'a', 'target': 'a b c'}",
                "{'text': 'a', 'target': 'a b'}");
        assertThat(feed.codes()).containsExactly("filtered", "filtered");
        assertThat(feed.rejects.get(0).sentence().text()).isEqualTo("A b c d");
        assertThat(feed.positions()).containsExactly(List.of(2L));
    }

    @Test
    void aUsersOwnTransformRunsAndItsFailureRejectsOneSentence() {
        assertThat(apply(SEQ2SEQ, "reverse", "{'text': 'abc'}").text()).isEqualTo("cba");
        assertThatThrownBy(() -> apply(SEQ2SEQ, "reverse", "{}"))
                .isInstanceOf(BadSentence.class)
                .hasMessageContaining("the transform reverse failed");
    }

    @Test
    void aUsersOwnTransformMayChangeTheListsInPlace() {
        Feeds feed = Feeds.run(
                folder,
                "task: tagging\ntokenizer: {path: @wordpiece}\nlabels: [A, B]\nsources: {default: {transforms: [reverse]}}",
                "{'words': ['a', 'the'], 'tags': ['A', 'B']}");
        assertThat(feed.spelled("input_ids")).containsExactly("[CLS] the a [SEP]");
        assertThat(feed.spelled("labels")).containsExactly("- B A -");
    }

    @Test
    void whatCannotStayInStepIsRefusedAtStart() {
        String syntax = "task: syntax\nvocabularies: {words: w, shapes: s, relations: r}\n";
        Map.of(
                        List.of(syntax, "dropout"), "task syntax cannot",
                        List.of(syntax, "{prefix: a}"), "no head",
                        List.of(TAGGING, "{prefix: a}"), "set ignore-tag",
                        List.of(TAGGING, "{sentencepiece: {path: p}}"), "tokenizer.type",
                        List.of(TRANSLATION, "{prefix: a}"), "'a' has 0 features",
                        List.of(SEQ2SEQ + "tensors: [offsets]\n", "lowercase"), "'offsets' would no longer",
                        List.of(SEQ2SEQ, "lowrcase"), "did you mean 'lowercase'",
                        List.of(SEQ2SEQ, "{dropout: {rat: 1}}"), "did you mean 'rate'")
                .forEach((setUp, message) -> assertThatThrownBy(() -> load(setUp.get(0), setUp.get(1), true))
                        .isInstanceOf(UsageError.class)
                        .hasMessageContaining(message));
    }

    private Transforms load(String yaml, String transforms, boolean training) {
        return Transforms.load(
                Feeds.config(folder, yaml + "sources: {default: {transforms: [" + transforms + "]}}"), training);
    }

    private Sentence apply(String yaml, String transforms, String sentence) {
        return load(yaml, transforms, true).apply(Feeds.sentence(sentence), new Random(0));
    }
}
