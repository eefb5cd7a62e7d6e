package batchfeed.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.error.UsageError;
import batchfeed.record.Sentence;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CorpusFieldsTest {
    private Reading in;

    @BeforeEach
    void useFolder(@TempDir Path folder) {
        in = new Reading(folder);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "text,label\n\"a, b\",x\nc,y\n",
                "\uFEFF\"Text\",LABEL \r\n\"a, b\",x\r\n\r\n,\r\nc,y",
                "text;label\na, b;x\nc;y\n;\n",
                "sep=;\ntext;label;\na, b;x;\nc;y;\n",
                "label\tnote\ttext\nx\t\ta, b\ny\t\tc\n",
                "text, label\n\"a, b\", \"x\"\nc, y\n",
                "Survey of May,\n,\n# Source: a, b, c\ntext,label\n\"a, b\",x\nc,y\n",
                "text,label\n\"a, b\",x\n\uFEFFText,label\nc,y\n",
                "label,text\r\r\nx,\"a, b\"\r\r\ny,c\r\r\n",
                "text,\"Notes\n(optional)\",label\n\"a, b\",,x\nc,,y\n",
                ",text,label\n0,\"a, b\",x\n1,c,y\n"
            })
    void aTableReadsTheSameHoweverItWasSaved(String content) {
        assertThat(in.file("a.csv", content).json("classification", "a.csv"))
                .containsExactly("{'text':'a, b','label':'x'}", "{'text':'c','label':'y'}");
    }

    @Test
    void theSearchForAFieldGoesAsFarInAnyScript() {
        String line = "{\"words\": [\"" + "語".repeat(600_000) + "\"]}\n";
        Reading late = in.file("a.jsonl", line.repeat(10) + "{\"words\": [\"a\"], \"t\": [\"X\"]}");
        assertThat(late.sentences("a.jsonl --field tags=t")).hasSize(11);
    }

    @Test
    void whatCommonsCsvWritesReadsBack() throws IOException {
        Random random = new Random(2);
        List<String> pieces = List.of("a", "é", ",", ";", "\"", "\n", " ", "\t", "#", "\\", "\rz");
        Supplier<String> cell = () -> random.ints(random.nextInt(6), 0, pieces.size())
                .mapToObj(pieces::get)
                .collect(Collectors.joining());
        List<Sentence> expected = Stream.generate(() -> Sentence.builder()
                        .text(cell.get())
                        .target(cell.get() + "t")
                        .build())
                .limit(2000)
                .toList();
        StringBuilder table = new StringBuilder("text,target\n");
        try (CSVPrinter printer = new CSVPrinter(table, CSVFormat.RFC4180)) {
            for (Sentence sentence : expected) {
                printer.printRecord(sentence.text(), sentence.target());
            }
        }
        assertThat(in.file("a.csv", table.toString()).sentences("a.csv")).isEqualTo(expected);
    }

    @Test
    void aTableThatDoesNotServeTheTaskIsRefusedWithTheOptionToAdd() {
        in.file("good.csv", "text,label\na,x\n").file("a.csv", "text,category\na,x\n");
        assertThatThrownBy(() -> in.options("good.csv a.csv").checkedCorpus(in.config("classification")))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("add --field label=category");
        assertThat(in.json("classification", "a.csv --field label=Category"))
                .containsExactly("{'text':'a','label':'x'}");
        assertThatThrownBy(() -> in.json("good.csv --field label=categry")).hasMessageContaining("no column for label");
    }

    @Test
    void aValueThatIsAFieldsNameDoesNotMakeAHeader() {
        in.file("a.csv", "body,kind\nhello,text\nbye,image\n");
        assertThatThrownBy(() -> in.json("a.csv")).hasMessageContaining("a.csv:1: the header has no column for text");
    }

    @Test
    void malformedRowsNameTheirFirstLine() {
        in.file("a.csv", "text,label\n\"two\nlines\",x\na,b,c\nshort\n\"a\"b,x\nfine,y\n");
        assertThat(in.notices("a.csv --skip-bad"))
                .satisfiesExactly(
                        notice -> assertThat(notice).contains("a.csv:4: the row has 3 cells"),
                        notice -> assertThat(notice).contains("a.csv:5: the row has 1 cell"),
                        notice -> assertThat(notice).contains("a.csv:6: text follows a quoted cell"),
                        notice -> assertThat(notice).contains("3 malformed"));
    }

    @Test
    void rowsThatAStrayQuoteSwallowedAreNeverSkipped() {
        in.file("a.csv", "text,label\n\"open,x\nmore,y\n");
        assertThatThrownBy(() -> in.notices("a.csv --skip-bad"))
                .hasMessageContainingAll("a.csv:2: a quotation mark opens", "to line 3");
    }

    @Test
    void aSeparatorInsideAQuotedHeadingDoesNotStripTheText() {
        assertThat(in.file("a.csv", "text,\"notes, misc\"\n  a,b\n").texts("a.csv"))
                .containsExactly("  a", "end");
    }

    @Test
    void aCellWithoutAHeadingIsPointedOutOnce() {
        assertThat(in.file("a.csv", "label,text,\nx,hello, world\ny,a, b\n").notices("a.csv"))
                .singleElement()
                .asString()
                .contains("a.csv:2: left out a cell");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[ \"a\", \"b\" ]",
                "[ 'a', 'b' ]",
                "('a', 'b')",
                "['a','b']",
                "['a' 'b']",
                "['\\x61' \"b\"]",
                "[np.str_('a'), np.str_('b')]"
            })
    void aListReadsTheSameWithSpacesOrAsATuple(String cell) {
        assertThat(in.file("a.tsv", "words\n" + cell + "\n").json("a.tsv")).containsExactly("{'words':['a','b']}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"[ \" a , b \" ]", "( ' a , b ' )", "[ 1 ]"})
    void bracketsAndQuotesBetweenSpacesAreWords(String cell) {
        assertThat(in.file("a.tsv", "words\n" + cell + "\n")
                        .sentences("a.tsv")
                        .get(0)
                        .words())
                .containsExactly(cell.split(" ", -1));
    }

    @Test
    void strayQuotesInTsvNeverJoinRowsSilently() {
        in.file("a.tsv", "text\tlabel\n\"Go\tx\nnow\"\ty\n");
        assertThatThrownBy(() -> in.json("a.tsv")).hasMessageContaining("--no-quotes");
        assertThat(in.texts("a.tsv --no-quotes")).containsExactly("\"Go", "now\"", "end");
    }

    @Test
    void listsInCellsAreJsonPythonOrSpaced() {
        in.file("a.tsv", "words\ttags\theads\n[\"a\", \"b c\"]\t['X', 'Y']\t[0, 1]\n[ a ]\tX Y Z\t0 1 1\n");
        assertThat(in.json("a.tsv"))
                .containsExactly(
                        "{'words':['a','b c'],'tags':['X','Y'],'heads':[0,1]}",
                        "{'words':['[','a',']'],'tags':['X','Y','Z'],'heads':[0,1,1]}");
        in.file("numpy.csv", "words\n['a' 'b' ... 'z']\n");
        assertThatThrownBy(() -> in.json("numpy.csv"))
                .hasMessageContainingAll("numpy.csv:2: 'words' holds", "left items out");
    }

    @Test
    void aRecordThatLacksAFieldIsStillASentence() {
        in.file("a.jsonl", "{}\n{\"text\": \"\"}\n\n{\"text\": \"a\", \"label\": 1}\n")
                .file("a.csv", "text,label\n,x\na,\n");
        assertThat(in.json("classification", "a.jsonl a.csv"))
                .containsExactly(
                        "{}", "{'text':''}", "{'text':'a','label':'1'}", "{'text':'','label':'x'}", "{'text':'a'}");
    }

    @Test
    void jsonThatDoesNotServeTheTaskIsRefusedWithItsKeys() {
        in.file("a.jsonl", "{\"pair\": {\"en\": \"a\", \"de\": \"A\"}}\n");
        assertThatThrownBy(() -> in.json("seq2seq", "a.jsonl"))
                .hasMessageContaining("it has 'pair.en', 'pair.de', so add --field text=NAME --field target=NAME");
        assertThat(in.json("seq2seq", "a.jsonl --field text=pair.en --field target=pair.de"))
                .containsExactly("{'text':'a','target':'A'}");
    }

    @Test
    void segmentsServeALanguageModel() {
        in.file("a.jsonl", "{\"segments\": [{\"text\": \"a\", \"train\": true}]}\n");
        assertThat(in.json("causal-lm", "a.jsonl")).hasSize(1);
        assertThatThrownBy(() -> in.json("masked-lm", "a.jsonl")).hasMessageContaining("have no text");
    }

    @Test
    void aNameGivenToOneFieldNoLongerFeedsItsNamesake() {
        in.file("a.csv", "source,target,id\na,A,7\n");
        assertThat(in.json("a.csv --field text=source --field id=")).containsExactly("{'text':'a','target':'A'}");
    }

    @Test
    void fieldsThatTheTaskIgnoresMayBeOfAnyType() {
        in.file("a.jsonl", "{\"text\": \"a\", \"label\": \"x\", \"words\": 1, \"source\": {}}\n");
        assertThat(in.json("classification", "a.jsonl")).containsExactly("{'text':'a','label':'x'}");
    }
}
