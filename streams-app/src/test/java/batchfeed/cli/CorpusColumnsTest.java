package batchfeed.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.record.Sentence;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CorpusColumnsTest {
    private static final String TREE = """
            # sent_id = s1
            # text = Don't go
            1-2 Don't _ _ _ _ _ _ _ _
            1 Do do AUX VB _ 3 aux _ _
            2 n't not PART RB _ 3 advmod _ _
            2.1 it it PRON PRP _ _ _ _ _
            3 go go VERB VB _ 0 root _ _
            """;

    private Reading in;

    @BeforeEach
    void useFolder(@TempDir Path folder) {
        in = new Reading(folder);
    }

    private static String tabbed(String conllu) {
        return conllu.lines()
                .map(line -> line.startsWith("#") ? line : line.replace(' ', '\t'))
                .collect(Collectors.joining("\n", "", "\n"));
    }

    @Test
    void rangesAndEmptyNodesAreNotWords() {
        assertThat(in.file("a.conllu", tabbed(TREE)).json("a.conllu"))
                .containsExactly("{'id':'s1','words':['Do','n't','go'],'tags':['AUX','PART','VERB'],"
                        + "'heads':[3,3,0],'relations':['aux','advmod','root']}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"5", "XPOS"})
    void theTagColumnIsPickedByNumberOrName(String column) {
        in.file("a.conllu", tabbed(TREE));
        assertThat(in.sentences("a.conllu --tag-column " + column).get(0).tags())
                .containsExactly("VB", "RB", "VB");
    }

    @Test
    void aTextTaskGetsTheText() {
        in.file("a.conllu", tabbed(TREE)).file("a.conll", "Go O\n! O\n");
        assertThat(in.json("masked-lm", "a.conllu a.conll"))
                .containsExactly("{'id':'s1','text':'Don't go'}", "{'text':'Go !'}");
    }

    @Test
    void aTreebankWithoutTreesServesTaggingButNotSyntax() {
        in.file("a.conllu", tabbed("1 Go _ VERB _ _ _ _ _ _"));
        assertThat(in.json("tagging", "a.conllu")).containsExactly("{'words':['Go'],'tags':['VERB']}");
        assertThatThrownBy(() -> in.json("syntax", "a.conllu")).hasMessageContaining("no heads or relations");
    }

    @Test
    void aMissingBreakIsAnErrorAndSkippingDropsTheWholeSentence() {
        in.file("a.conllu", tabbed(TREE + TREE + "\n" + TREE.replace("s1", "s2")));
        assertThatThrownBy(() -> in.json("a.conllu")).hasMessageContaining("a.conllu:11: expected word 4");
        assertThat(in.sentences("a.conllu --skip-bad")).map(Sentence::id).containsExactly("s2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#rain A\n# B\n\n\" C",
                "\uFEFF#rain\tA\t\r\n#\tB\t\r\n\t\r\n\r\n\"\tC\t\r\n",
                "-DOCSTART- -X- O\n\n#rain n A\n# n  B\n-DOCSTART- -X- O\n\" n C\n\n-DOCSTART- -X- O"
            })
    void columnFilesHaveNoCommentsNoQuotesAndNoDocumentStarts(String content) {
        assertThat(in.file("a.conll.txt", content).sentences("a.conll.txt"))
                .map(sentence -> sentence.words() + " " + sentence.tags())
                .containsExactly("[#rain, #] [A, B]", "[\"] [C]");
    }

    @Test
    void aLineThatLostItsTagIsAnError() {
        in.file("a.bio", "a O\nb\n");
        assertThatThrownBy(() -> in.json("a.bio"))
                .hasMessageContaining("a.bio:2: the line has 1 column, but line 1 has 2");
    }

    @Test
    void aTsvWithAWordALineSaysHowToReadIt() {
        in.file("a.tsv", "New York\tB-LOC\tO\t\nis\tO\tO\t\n");
        assertThatThrownBy(() -> in.json("tagging", "a.tsv")).hasMessageContaining("--format conll --tag-column N");
        assertThat(in.json("tagging", "a.tsv --format conll --tag-column 2"))
                .containsExactly("{'words':['New York','is'],'tags':['B-LOC','O']}");
    }

    @Test
    void anEmptyCellDoesNotShiftTheTagColumn() {
        assertThat(in.file("a.conll", "EU\t\tB-ORG\tB-NP\n").json("a.conll --tag-column 3"))
                .containsExactly("{'words':['EU'],'tags':['B-ORG']}");
        assertThatThrownBy(() -> in.json("a.conll --tag-column 2"))
                .hasMessageContaining("a.conll:1: the word or its tag is empty");
    }

    @Test
    void aColumnOfNumbersBeforeTheWordsIsRefusedWithTheOptionsThatReadIt() {
        in.file("a.iob2", "# sent_id = 7\n# text = Bo sings\n1\tBo\tB-PER\t-\n2\tsings\tO\t-\n\n# the end\n");
        assertThatThrownBy(() -> in.json("tagging", "a.iob2 --skip-bad"))
                .hasMessageContainingAll("a.iob2:3:", "add --word-column 2 --tag-column 3,");
        assertThat(in.json("tagging", "a.iob2 --word-column 2 --tag-column 3"))
                .containsExactly("{'words':['Bo','sings'],'tags':['B-PER','O']}");
        assertThat(in.sentences("a.iob2 --word-column 1").get(0).words()).containsExactly("1", "2");
    }

    @Test
    void theWordsMayStandLast() {
        in.file("a.bio", "B-PER\tBo\nO\tsings\n");
        assertThatThrownBy(() -> in.json("tagging", "a.bio --word-column 2")).hasMessageContaining("--tag-column");
        assertThat(in.json("tagging", "a.bio --word-column 2 --tag-column 1"))
                .containsExactly("{'words':['Bo','sings'],'tags':['B-PER','O']}");
    }

    @Test
    void aHashLineThatCouldBeAWordStaysOneUnlessCommentsAreAskedFor() {
        in.file("a.conll", "# id = 1\n\n# note\nBo B\n# O\n\n# id = 2\n# more\nhi O\n");
        assertThat(in.sentences("a.conll"))
                .map(each -> each.words().toString())
                .containsExactly("[#, Bo, #]", "[#, hi]");
        assertThat(in.notices("a.conll")).singleElement().asString().contains("a.conll:3:", "--comments");
        assertThat(in.sentences("a.conll --comments"))
                .map(each -> each.words().toString())
                .containsExactly("[Bo, #]", "[hi]");
        assertThat(in.notices("a.conll --comments")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"上 B\n  O\n海 I\n\n  O\n下 B\n", "上\tB\n \tO\n海\tI\n\n \tO\n下\tB\n"})
    void aSpaceMayBeAWord(String content) {
        String first = "{'words':['上',' ','海'],'tags':['B','O','I']}";
        String second = "{'words':[' ','下'],'tags':['O','B']}";
        assertThat(in.file("a.conll", content).json("a.conll")).containsExactly(first, second);
        assertThat(in.file("a.conll", content.substring(content.indexOf("\n\n")))
                        .json("a.conll"))
                .containsExactly(second);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.conllup", "a.conllu", "a.conll"})
    void conlluPlusNamesItsOwnColumns(String name) {
        in.file(
                name,
                tabbed("# global.columns = ID LEMMA FORM PARSEME:MWE\n# sent_id = p\n1-2 _ x _\n1 a A *\n2 b B 1:V"));
        assertThatThrownBy(() -> in.json("tagging", name)).hasMessageContainingAll("'parseme:mwe'", "--tag-column");
        assertThat(in.json("tagging", name + " --tag-column PARSEME:MWE"))
                .containsExactly("{'id':'p','words':['A','B'],'tags':['*','1:V']}");
    }

    @Test
    void joinedConlluPlusFilesMayDifferInTheirColumns() {
        in.file("a.conllup", "# global.columns = FORM NE\n#\tO\n\n# global.columns = ID NE FORM\n1\tB\tBo\n");
        assertThat(in.json("a.conllup --tag-column ne"))
                .containsExactly("{'words':['#'],'tags':['O']}", "{'words':['Bo'],'tags':['B']}");
    }

    @Test
    void numberedWordsAreNotTakenForWords() {
        in.file("a.conll", tabbed("1 Go _ VERB _ _ 0 root _ _"));
        assertThatThrownBy(() -> in.json("a.conll")).hasMessageContaining("--format conllu");
    }
}
