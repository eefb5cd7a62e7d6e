package batchfeed.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.record.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** JSON, Parquet, fastText, compressed files and folders, and files that are not what their names say. */
class CorpusKindsTest {
    private Reading in;
    private byte[] parquet;

    @BeforeEach
    void useFolder(@TempDir Path folder) throws IOException {
        in = new Reading(folder);
        parquet = Files.readAllBytes(Path.of("src/test/resources/parquet/labels.parquet"));
    }

    private static byte[] packed(String tool, String content) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new CompressorStreamFactory().createCompressorOutputStream(tool, bytes)) {
            out.write(content.getBytes(UTF_8));
        }
        return bytes.toByteArray();
    }

    private void assertRefusedAtOnce(String call, String... causes) {
        assertThatThrownBy(() -> in.options(call + " --skip-bad").checkedCorpus(null))
                .hasMessageContainingAll(causes);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[{'text':'}\\\\'},{'n':{'m':['\\'{']},'text':'é'}]",
                "\uFEFF\r\n[\r\n  {\r\n    'text': '}\\\\'\r\n  },\r\n  {'text': '\\u00e9'},\r\n]\r\n\r\n",
                "[{'text':'}\\\\'}]\n[]\n[{'text':'é'}]\n",
                "{\n 'text': '}\\\\'\n}\n{\n 'text': 'é'\n}",
                "{'text':'}\\\\'}\n{'text':'é'}\n"
            })
    void jsonReadsTheSameHoweverItIsLaidOut(String content) {
        assertThat(in.file("a.json", content.replace('\'', '"')).texts("a.json"))
                .containsExactly("}\\", "é", "end");
    }

    @Test
    void aBadRecordOfAnArrayIsNamedAndSpoilsNoOther() {
        in.file(
                "a.json",
                "[{\"text\": \"a\"},\n{oops}, {\"text\": \"" + "x".repeat(Limits.SENTENCE_BYTES) + "\"},\n"
                        + "{\"text\": [1]}, {\"text\": \"b\"}]");
        assertThat(in.texts("a.json --skip-bad")).containsExactly("a", "b", "end");
        assertThat(String.join("\n", in.notices("a.json --skip-bad")))
                .contains("a.json:2: record 2: not valid", "a.json:2: record 3: it has more", "a.json:3: record 4");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a.json | [{`text`: `a`}, {`text`: `b`} | stops short",
                "a.json | [`a`, `b`] | expected an object",
                "a.json | [{`text`: `a\\n`}] | a.json:1: not valid JSON: a string is still open",
                "a.json | {`data`: [{`text`: `a`}]} | inside one object",
                "a.jsonl | [\\n{`text`: `a`}\\n] | --format json",
                "a.csv | {`text`: `a`, `label`: 1} | --format json",
                "a.txt | __label__a b | --format fasttext",
                "a.txt | # sent_id = 1 | --format conllu",
                "a.jsonl | <!DOCTYPE html>\\n<p>404 | a web page",
                "a.parquet | text,label | is not Parquet",
                "a.parquet | version https://git-lfs.example/spec/v1\\noid sha256:0 | git lfs pull",
                "a.txt | version https://git-lfs.example/spec/v1\\noid sha256:0 | git lfs pull",
                "a.txt | PK\3\4a\\nb | zip archive",
                "a.txt.gz | plain | is not gzip data",
                "a.parquet.gz | PAR1 | not a compressed one"
            })
    void aFileOfAnotherKindIsRefusedBeforeAnySentence(String name, String content, String cause) {
        in.file(name, content.replace('`', '"').replace("\\n", "\n"));
        assertRefusedAtOnce(name, name, cause);
    }

    @Test
    void binaryDataIsNeverTakenForText() throws IOException {
        byte[] noise = new byte[4000];
        new Random(1).nextBytes(noise);
        in.file("a.txt", parquet)
                .file("b.jsonl", packed("zstd", "{}"))
                .file("c.txt", ArrayUtils.addAll("fine\n".getBytes(ISO_8859_1), noise))
                .file("d.txt.xz", packed("gz", "a"))
                .file("e.txt", "PAR1 is a receptor");
        assertRefusedAtOnce("a.txt --format text", "is Parquet");
        assertRefusedAtOnce("b.jsonl", ".zst");
        assertRefusedAtOnce("c.txt", "binary data");
        assertRefusedAtOnce("d.txt.xz", "is not xz data", "gzip");
        assertThat(in.texts("e.txt")).containsExactly("PAR1 is a receptor", "end");
    }

    @ParameterizedTest
    @CsvSource({"gz,gz", "zst,zstd", "bz2,bzip2", "xz,xz"})
    void aCompressedFileIsReadWholeOrNotAtAll(String extension, String tool) throws IOException {
        String name = "a.csv." + extension;
        in.file(name, ArrayUtils.addAll(packed(tool, "text\na\n"), packed(tool, "b\n")));
        assertThat(in.texts(name)).containsExactly("a", "b", "end");

        byte[] whole = packed(
                tool,
                new Random(1).longs(12_000).mapToObj(Long::toString).collect(Collectors.joining("\n", "text\n", "")));
        for (int length : new int[] {0, 12, whole.length / 2, whole.length - 2}) {
            in.file(name, Arrays.copyOf(whole, length));
            assertRefusedAtOnce(name, "stops short");
        }
    }

    @ParameterizedTest
    @CsvSource({"a.txt.zst,'',too far to skip", "a.json.zst,'[{\"text\": \"',no record ends"})
    void anEndlessLineIsGivenUpEvenWhenSkipping(String name, String start, String cause) throws IOException {
        byte[] piece = packed("zstd", "x".repeat(10_000_000));
        ByteArrayOutputStream endless = new ByteArrayOutputStream();
        endless.write(packed("zstd", start));
        for (int i = 0; i < 10_000; i++) {
            endless.write(piece);
        }
        in.file(name, endless.toByteArray());
        assertRefusedAtOnce(name, cause);
    }

    @Test
    void postingNothingButBadLinesIsAFailure() {
        in.file("a.jsonl", "oops\nagain\n");
        assertThatThrownBy(() -> in.notices("a.jsonl --skip-bad")).hasMessageContaining("every record is malformed");
    }

    @Test
    void parquetServesLikeAnyOtherFile() {
        in.file("a.parquet", parquet);
        assertThat(in.json("classification", "a.parquet --field tags="))
                .containsExactly("{'text':'a','label':'pos'}", "{'text':'b'}");
        assertThat(in.texts("a.parquet --epochs 2 --shuffle"))
                .containsExactlyInAnyOrder("a", "b", "a", "b", "end", "end");
        assertThatThrownBy(() -> in.json("tagging", "a.parquet"))
                .hasMessageContaining("it has 'text', 'label', 'tags', 'extra', so add --field words=");
    }

    @Test
    void fastTextGivesOneLabelOrAList() {
        in.file("a.txt", "__label__x\tsome  text \nno label\n").file("b.txt", "__label__x __label__y both\n");
        assertThat(in.json("classification", "a.txt --format fasttext"))
                .containsExactly("{'text':'some  text','label':'x'}", "{'text':'no label'}");
        assertThat(in.json("classification\nproblem: multi-label\nlabels: [a]", "b.txt a.txt --format fasttext"))
                .map(json -> json.substring(json.indexOf('[')))
                .containsExactly("['x','y']}", "['x']}", "[]}");
        assertThatThrownBy(() -> in.json("classification", "b.txt --format fasttext"))
                .hasMessageContainingAll("b.txt:1:", "multi-label");
        in.file("c.txt", "the answer leaks __label__x\n");
        assertThatThrownBy(() -> in.json("c.txt --format fasttext")).hasMessageContaining("must begin with its labels");
    }

    @Test
    void aFolderIsItsCorpusFilesInNameOrder() throws IOException {
        in.file("set.d/b.jsonl.gz", packed("gz", "{\"text\": \"c\"}"))
                .file("set.d/a.parquet", parquet)
                .file("other.txt", "x\ny\n");
        for (String name : List.of("README.md", "labels.txt", "dataset_info.json", ".hidden.csv", "more/a.csv")) {
            in.file("set.d/" + name, "text\nwrong\n");
        }
        assertThat(in.texts("set.d")).containsExactly("a", "b", "c", "end");
        assertThat(in.notices("set.d"))
                .singleElement()
                .asString()
                .endsWith("left out '.hidden.csv', 'README.md', 'dataset_info.json', 'labels.txt', 'more/'");
        assertThat(in.texts("set.d other.txt --weights 2,1 --count 7"))
                .containsExactly("a", "b", "x", "c", "a", "y", "b", "end");
        assertThat(in.texts("set.d --format parquet")).containsExactly("a", "b", "end");
    }

    @Test
    void aFolderSaysWhenItMixesSplitsOrHasNoData() {
        in.file("a.d/train-0.txt", "a").file("a.d/test-0.txt", "b").file("b.d/data/train.csv", "text\na");
        assertThat(in.notices("a.d")).singleElement().asString().contains("together with 'test-0.txt'");
        assertRefusedAtOnce("b.d", "no corpus files, only 'data/'");
    }
}
