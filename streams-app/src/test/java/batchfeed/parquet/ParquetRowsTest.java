package batchfeed.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.error.Failure;
import batchfeed.record.JsonTree;
import batchfeed.text.BadLine;
import batchfeed.text.TextFile;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On files that pyarrow and datasets wrote; write_samples.py beside them says how. */
class ParquetRowsTest {
    private static final Path SAMPLES = Path.of("src/test/resources/parquet");

    @TempDir
    Path folder;

    private static Path sample(String name) {
        return SAMPLES.resolve(name + ".parquet");
    }

    private static List<ObjectNode> read(Path file, Predicate<String> wanted) {
        try (ParquetRows rows = new ParquetRows(file, wanted)) {
            return Stream.generate(rows::next).takeWhile(Objects::nonNull).toList();
        }
    }

    private static List<String> json(String name, Predicate<String> wanted) {
        return read(sample(name), wanted).stream()
                .map(row -> row.toString().replace('"', '\''))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"snappy", "none", "zstd", "gzip", "lz4", "delta"})
    void rowsEqualTheirJsonLinesHoweverTheyWereWritten(String way) {
        List<JsonNode> expected = TextFile.lines(SAMPLES.resolve("rows.jsonl")).stream()
                .map(line -> JsonTree.parse(CharBuffer.wrap(line.toCharArray())))
                .toList();
        List<ObjectNode> rows = read(sample(way), column -> true);

        assertThat(rows).isEqualTo(expected).hasToString(expected.toString());
    }

    @Test
    void classLabelsAreNamedAndJsonIsParsed() {
        assertThat(json("labels", column -> true))
                .containsExactly(
                        "{'text':'a','label':'pos','tags':['B-PER','O'],'extra':[{'x':1},{'y':[null]}]}",
                        "{'text':'b','label':null,'tags':[],'extra':null}");
    }

    @Test
    void aTypeWithNoFormInJsonMattersOnlyWhereItIsWanted() {
        assertThat(json("types", column -> !List.of("image", "day").contains(column)))
                .containsExactly("{'text':'a','unsigned':18446744073709551615,'unsigned32':4294967295,'decimal':-1.50,"
                        + "'uuid':'00000000-0000-0000-0000-000000000001','map':{'k':1},'category':'x'}");
        assertThatThrownBy(() -> json("types", "image"::equals))
                .hasMessageContaining("row 1: 'image' holds bytes that are not UTF-8");
        assertThatThrownBy(() -> json("types", "day"::equals)).hasMessageContaining("'day' has the type DATE");
    }

    @Test
    void aFileMayHaveNoRowsOrNoWantedColumn() {
        assertThat(json("empty", column -> true)).isEmpty();
        assertThat(json("labels", column -> false)).containsExactly("{}", "{}");
    }

    @Test
    void aRowPastTheLimitCanBeSkipped() {
        try (ParquetRows rows = new ParquetRows(sample("large-row"), column -> true)) {
            assertThat(rows.next().get("text").asText()).isEqualTo("before");
            assertThatThrownBy(rows::next).isInstanceOf(BadLine.class).hasMessageContaining("row 2: the row has more");
            assertThat(rows.next().get("text").asText()).isEqualTo("after");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"huge-value", "huge-list"})
    void aHugeValueIsRefusedWithoutBeingBuilt(String name) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();

        assertThatThrownBy(() -> json(name, column -> true))
                .isExactlyInstanceOf(Failure.class)
                .hasMessageContaining("more than 4,000,000 bytes");
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(100_000_000);
    }

    @Test
    void anUnsupportedCodecIsNamed() {
        assertThatThrownBy(() -> json("brotli", column -> true)).hasMessageContainingAll("BROTLI", "zstd");
    }

    @Test
    void aCutOrDamagedFileIsRefused() throws IOException {
        byte[] whole = Files.readAllBytes(sample("zstd"));
        Path file = folder.resolve("a.parquet");
        for (int length : new int[] {0, 4, 100, whole.length - 1}) {
            Files.write(file, Arrays.copyOf(whole, length));
            assertThatThrownBy(() -> read(file, column -> true)).hasMessageContaining("stops short");
        }
        whole[50] ^= 1;
        Files.write(file, whole);
        assertThatThrownBy(() -> read(file, column -> true)).hasMessageContainingAll("damaged", "checksum");
    }
}
