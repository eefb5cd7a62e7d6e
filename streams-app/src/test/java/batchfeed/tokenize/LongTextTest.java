package batchfeed.tokenize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.huggingface.tokenizers.Encoding;
import batchfeed.Feeds;
import batchfeed.PlainDjl;
import batchfeed.RealTokenizers;
import batchfeed.huggingface.HuggingFaceFiles;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.task.Tokenizers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A text that is too long for one native call gets the ids that one call would give. */
class LongTextTest {
    private static final int LENGTH = NativeCalls.MOST_BYTES + 10_000;
    private static final List<String> JSON = List.of(
            "{\"river\":",
            "\"boats\",",
            "[12345,",
            "6.7e8]",
            "},",
            "The",
            "old",
            "é",
            "你好",
            "🙂",
            "----",
            "aaaaaaa",
            "</s>");
    private static final List<String> PROSE =
            List.of(" the", " old", " river", " Boats", "'s", ".", "\n\n", "  ", " 2024", "—", " <mask>", " e\u0301");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "google-bert/bert-base-uncased",
                "FacebookAI/roberta-base",
                "google-t5/t5-small",
                "HuggingFaceTB/SmolLM2-135M-Instruct",
                "split-pattern",
                "whole-text",
                "metaspace-first"
            })
    void idsAndOffsetsAreThoseOfTheWholeText(String model) throws IOException {
        Path folder = RealTokenizers.folder(model);
        Tokenizing tokenizing = HuggingFaceFiles.read(folder).tokenizer().begin();
        String text = text(PROSE, 2 * LongText.BLOCK) + text(JSON, LENGTH) + text(PROSE, 1000);
        try (PlainDjl plain = new PlainDjl(folder)) {
            Encoding whole = plain.encode(text);
            int[] ids = Arrays.stream(whole.getIds()).mapToInt(Math::toIntExact).toArray();
            assertSame(tokenizing.now(text, Detail.WORD_ENDS, Tokenizing.ALL).ids, ids);
            assertSame(
                    tokenizing.now(text, Detail.OFFSETS, Tokenizing.ALL).offsets,
                    Arrays.stream(whole.getCharTokenSpans())
                            .flatMapToInt(span -> IntStream.of(span.getStart(), span.getEnd()))
                            .toArray());
            Tokens first = tokenizing.now(text, Detail.IDS, 512);
            assertThat(first.partial()).isTrue();
            assertThat(first.ids.length).isBetween(512, 2 * LongText.BLOCK);
            assertSame(first.ids, Arrays.copyOf(ids, first.ids.length));
        }
    }

    @Test
    void aRunOfOneLetterIsJoinedInStep() throws IOException {
        Path folder = RealTokenizers.folder("openai-community/gpt2");
        String text = "Oh" + "a".repeat(LENGTH);
        try (PlainDjl plain = new PlainDjl(folder)) {
            assertSame(
                    HuggingFaceFiles.read(folder).tokenizer().begin().now(text, Detail.IDS, Tokenizing.ALL).ids,
                    plain.ids(text));
        }
    }

    @Test
    void aHugeWordWithNoSafeCutIsTooLargeUnlessTheRowEndsBeforeIt() {
        Tokenizing tokenizing =
                HuggingFaceFiles.read(Feeds.tokenizer("wordpiece")).tokenizer().begin();
        String text = "the river " + "a".repeat(LENGTH);
        assertThat(tokenizing.now(text, Detail.IDS, 2).ids).isEqualTo(tokenizing.now("the river", Detail.IDS, 2).ids);
        assertThatThrownBy(() -> tokenizing.text(text))
                .isInstanceOfSatisfying(
                        BadSentence.class, e -> assertThat(e.reason()).isEqualTo(Reason.TOO_LARGE));
    }

    @Test
    void aHugeWordOfAListIsTokenizedInWindows() throws IOException {
        Path folder = Feeds.tokenizer("byte-level");
        Tokenizing tokenizing = HuggingFaceFiles.read(folder).tokenizer().begin();
        String word = text(JSON, LENGTH);
        Tokens tokens = tokenizing.words(List.of("the", word, "river"));
        tokenizing.finish();
        try (PlainDjl plain = new PlainDjl(folder)) {
            assertSame(Arrays.copyOfRange(tokens.ids, tokens.wordEnds[0], tokens.wordEnds[1]), plain.ids(" " + word));
        }
    }

    @Test
    void sentencePieceGivesTheBeginningOfAHugeText(@TempDir Path folder) {
        Tokenizing tokenizing = Tokenizers.load(
                        Feeds.config(folder, "task: seq2seq\ntokenizer: {type: sentencepiece, path: @pieces.model}")
                                .tokenizer())
                .begin();
        String text = text(PROSE, 5 * LENGTH);
        int[] first = tokenizing.now(text, Detail.IDS, 512).ids;
        assertThat(first.length).isGreaterThan(511);
        assertSame(first, Arrays.copyOf(tokenizing.text(text.substring(0, LENGTH)).ids, first.length));
    }

    /** Without printing arrays of this size. */
    private static void assertSame(int[] actual, int[] expected) {
        assertThat(Arrays.mismatch(actual, expected)).as("first difference").isEqualTo(-1);
    }

    private static String text(List<String> fragments, int length) {
        Random random = new Random(length);
        StringBuilder text = new StringBuilder();
        while (text.length() < length) {
            text.append(fragments.get(random.nextInt(fragments.size())));
        }
        return text.toString();
    }
}
