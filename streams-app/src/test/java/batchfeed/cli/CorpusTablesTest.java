package batchfeed.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables without a header or with a word in each row, and what pandas writes. */
class CorpusTablesTest {
    private Reading in;

    @BeforeEach
    void useFolder(@TempDir Path folder) {
        in = new Reading(folder);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "x,1,\"a, b\"\ny,2,c\n",
                "\uFEFF\r\nx;1;a, b\r\ny;2;c",
                "sep=|\nx|1|a, b\ny|2|c\n",
                "x\t1\ta, b\ny\t2\tc\n",
                "Label,,Text\nx,1,\"a, b\"\ny,2,c\n"
            })
    void columnsNameThoseOfATableWithNoHeader(String content) {
        assertThat(in.file("a.csv", content).json("classification", "a.csv --columns label,,text"))
                .containsExactly("{'text':'a, b','label':'x'}", "{'text':'c','label':'y'}");
    }

    @Test
    void aTableWithNoHeaderSaysHowToReadIt() {
        in.file("a.tsv", "so dull\tbad\ngreat\tgood\n");
        assertThatThrownBy(() -> in.json("classification", "a.tsv")).hasMessageContaining("--columns text,label");
        assertThatThrownBy(() -> in.json("a.tsv --columns id,text,label"))
                .hasMessageContaining("a.tsv:1: the row has 2 cells, but --columns names 3");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"yes, fine;x | sep=;", "Ratings, | a title", "label,text | a header", "fine, x | a space"})
    void aDoubtfulFirstRowIsPointedOut(String row, String doubt) {
        assertThat(String.join("\n", in.file("a.csv", row).notices("a.csv --columns text,label")))
                .contains(doubt);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "Ratings\n"})
    void anUnknownHeaderIsQuotedRatherThanARowWithManyCommas(String title) {
        in.file("a.tsv", title + "Stars\tBody\n5\tOne, two, three, four\n1\tNo\n");
        assertThatThrownBy(() -> in.json("a.tsv")).hasMessageContaining("it has 'Stars', 'Body'");
    }

    @Test
    void aCellKeepsItsOwnLineBreaks() {
        assertThat(in.file("a.csv", "text\r\n\"a\r\n\r\nb\nc\"\r\n").texts("a.csv"))
                .containsExactly("a\r\n\r\nb\nc", "end");
    }

    @Test
    void badBytesInsideARowOfSeveralLinesAreNeverSkipped() {
        in.file("a.csv", "text\n\"a\né\nb\"\n".getBytes(ISO_8859_1));
        assertThatThrownBy(() -> in.texts("a.csv --skip-bad")).hasMessageContaining("begins on line 2");
    }

    @Test
    void numpysListsAreReadBack() {
        in.file("a.csv", "words,tags\n\"['a' \"\"it's\"\"\n '\\u200b']\",[ 0 10  1]\n['b'],[0]\n[],[]\n");
        assertThat(in.sentences("a.csv"))
                .map(sentence -> sentence.words() + " " + sentence.tags())
                .containsExactly("[a, it's, \u200b] [0, 10, 1]", "[b] [0]", "[] []");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Sent #,Word,Tag\nS1,Bo,B\n,\",\",O\nS2,hi,O\n",
                "id,sent #,words,tags\n1,7,Bo,B\n2,7,\",\",O\n,,,\n1,3,hi,O",
                "Tag;Sent #;Word\r\nB;1;Bo\r\nO; ;,\r\nO;2;hi\r\n"
            })
    void rowsOfOneWordAreGatheredByTheSentenceColumn(String content) {
        assertThat(in.file("a.csv", content).json("tagging", "a.csv --sentence-column sent#"))
                .containsExactly("{'words':['Bo',','],'tags':['B','O']}", "{'words':['hi'],'tags':['O']}");
    }

    @Test
    void aTableOfWordsSaysHowToReadIt() {
        in.file("a.csv", "Sent #,Word,Tag\nS1,Bo,B\n,sings,O\n");
        assertThatThrownBy(() -> in.json("tagging", "a.csv")).hasMessageContaining("--sentence-column 'Sent #'");
        assertThat(in.notices("tagging", "a.csv --field words=Word --field tags=Tag"))
                .anyMatch(notice -> notice.contains("--sentence-column 'Sent #'"));
        assertThatThrownBy(() -> in.json("masked-lm", "a.csv --sentence-column sent# --field text=Word"))
                .hasMessageContaining("a.csv:3: 'Word' differs");
    }

    @Test
    void noSentenceIsPostedWithoutOneOfItsRows() {
        in.file("a.csv", "s,word,tag\n1,a,O\n2,b,O\n2,,O\n3,c,O\n4,d\n4,e,O\n5,f,O\n");
        assertThat(in.sentences("a.csv --sentence-column s --skip-bad"))
                .map(sentence -> String.join(" ", sentence.words()))
                .containsExactly("a", "f");
    }
}
