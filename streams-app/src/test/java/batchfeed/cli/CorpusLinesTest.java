package batchfeed.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.error.UsageError;
import batchfeed.record.Limits;
import batchfeed.text.TextFile;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CorpusLinesTest {
    private Reading in;

    @BeforeEach
    void useFolder(@TempDir Path folder) {
        in = new Reading(folder);
    }

    @Test
    void linesEndAtLineFeedsAndNowhereElse() {
        in.file("a.txt", "\uFEFFone\r\n\n  \nlone\rreturn\nline\u2028separator\u0085\n\u3000\nlast");
        assertThat(in.texts("a.txt"))
                .containsExactly("one", "lone\rreturn", "line\u2028separator\u0085", "\u3000", "last", "end");
    }

    @Test
    void linesOfAnyLengthSurviveBufferBoundaries() {
        Random random = new Random(1);
        List<String> lines = Stream.generate(() -> "é😀x".repeat(random.nextInt(1 << random.nextInt(16))))
                .limit(300)
                .toList();
        in.file(
                "a.txt",
                lines.stream()
                        .map(line -> line + (random.nextBoolean() ? "\n" : "\r\n"))
                        .collect(Collectors.joining()));
        assertThat(TextFile.lines(in.folder().resolve("a.txt"))).isEqualTo(lines);
    }

    @Test
    void aFileWithOnlyCarriageReturnsIsRefused() {
        in.file("a.txt", "one\rtwo\r");
        assertThatThrownBy(() -> in.texts("a.txt")).hasMessageContaining("end with CR alone");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16LE", "UTF-16BE", "UTF-16", "UTF-32"})
    void aWideEncodingIsRefusedEvenWhenSkipping(String encoding) {
        in.file("a.txt", "first\nsecond\n".getBytes(Charset.forName(encoding)));
        assertThatThrownBy(() -> in.texts("a.txt --skip-bad")).hasMessageContaining("a.txt:1: not UTF-8 text");
    }

    @ParameterizedTest
    @ValueSource(strings = {"[\n  {\n", "{\n", "[{\"text\": \"a\"}]\n", "{\"text\": \"a\"}\n"})
    void jsonIsReadAsTextOnlyWhenAskedTo(String content) {
        in.file("a.txt", content);
        assertThatThrownBy(() -> in.texts("a.txt --skip-bad")).hasMessageContaining("--format json");
        assertThat(in.texts("a.txt --format text")).startsWith(content.lines().toArray(String[]::new));
    }

    @Test
    void badBytesAreBlamedOnTheirOwnLine() {
        in.file("a.txt", ("fine\n".repeat(20_000) + "café\nafter\n").getBytes(ISO_8859_1));
        assertThatThrownBy(() -> in.texts("a.txt")).hasMessageContaining("a.txt:20001: not UTF-8");
        assertThat(in.texts("a.txt --skip-bad")).hasSize(20_002).endsWith("fine", "after", "end");
    }

    @Test
    void skippedLinesAreListedOnceOverAllEpochs() {
        in.file("a.jsonl", "{\"text\": \"a\"}\n{oops\n[]\n");
        assertThat(in.notices("a.jsonl --skip-bad --epochs 3"))
                .satisfiesExactly(
                        notice -> assertThat(notice).contains("a.jsonl:2: not valid JSON"),
                        notice -> assertThat(notice).contains("a.jsonl:3: expected a JSON object"),
                        notice -> assertThat(notice).isEqualTo("skipped 2 malformed records"));
    }

    @Test
    void aLinePastTheLimitIsRefusedAndCanBeSkipped() {
        in.file(
                "a.txt",
                "one\n" + "x".repeat(3 * Limits.SENTENCE_BYTES) + "\n" + "y".repeat(Limits.SENTENCE_BYTES)
                        + "\nlast\n");
        assertThatThrownBy(() -> in.texts("a.txt")).hasMessageContaining("a.txt:2: the line has more than 4,000,000");
        assertThat(in.texts("a.txt --skip-bad")).containsExactly("one", "last", "end");
        assertThat(in.notices("a.txt --skip-bad").get(1)).contains("a.txt:3: the sentence has");
    }

    @Test
    void gzipIsUnpackedAndACutOffOneIsAnError() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (GZIPOutputStream gzip = new GZIPOutputStream(bytes)) {
            gzip.write("{\"text\": \"a\"}\n".getBytes(UTF_8));
        }
        in.file("a.JSONL.GZ", bytes.toByteArray()).file("b.jsonl.gz", Arrays.copyOf(bytes.toByteArray(), 20));
        assertThat(in.texts("a.JSONL.GZ")).containsExactly("a", "end");
        assertThatThrownBy(() -> in.texts("b.jsonl.gz --skip-bad")).hasMessageContaining("stops short");
    }

    @Test
    void standardInputIsReadOnce() {
        InputStream original = System.in;
        System.setIn(new ByteArrayInputStream("text\nhello\n".getBytes(UTF_8)));
        try {
            assertThatThrownBy(() -> in.texts("- --epochs 2")).isInstanceOf(UsageError.class);
            assertThat(in.texts("- --format csv")).containsExactly("hello", "end");
        } finally {
            System.setIn(original);
        }
    }

    @Test
    void parallelFilesStayInStepOverEmptyAndOddLines() {
        in.file("a.en", "a\rb\n\n\nc\u2028d\n\n\n").file("a.de", "A\n\nB\nC").file("a.links", "0-0\n\n\n\n");
        assertThat(in.sentences("a.en --target a.de --alignment a.links"))
                .map(sentence -> sentence.text() + "|" + sentence.target() + "|" + sentence.alignment())
                .containsExactly("a\rb|A|0-0", "|B|", "c\u2028d|C|");
    }

    @Test
    void skippingABadLineSkipsItsPartner() {
        in.file("a.en", "a\né\nc\n".getBytes(ISO_8859_1)).file("a.de", "A\nB\nC\n");
        assertThat(in.json("a.en --target a.de --skip-bad"))
                .containsExactly("{'text':'a','target':'A'}", "{'text':'c','target':'C'}");
    }

    @Test
    void unequalParallelFilesAreRefusedWithBothCountsBeforeAnySentence() {
        in.file("a.en", "a\nb\nc\nd\n").file("a.de", "A\nB\n");
        assertThatThrownBy(() -> in.options("a.en --target a.de").checkedCorpus(null))
                .hasMessageContainingAll("a.en has 4 lines", "a.de has 2 lines");
    }

    @Test
    void plainTextGivesWordsOnlyWhenAskedTo() {
        in.file("a.txt", "red  fox\n");
        assertThatThrownBy(() -> in.json("seq2seq", "a.txt")).hasMessageContaining("add --target");
        assertThat(in.json("a.txt --field words=text")).containsExactly("{'words':['red','fox']}");
    }
}
