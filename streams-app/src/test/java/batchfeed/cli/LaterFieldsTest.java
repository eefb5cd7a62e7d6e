package batchfeed.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fields that the first release lacked, and the config's columns, in files. */
class LaterFieldsTest {
    private static final String MULTI = "classification\nproblem: multi-label\nlabels: [a]\ncolumns: [weight]";

    @TempDir
    Path folder;

    @Test
    void aTaskThatDoesNotNeedThemReadsAFileAsEver() {
        Reading reading = new Reading(folder)
                .file("a.csv", "text,label,labels,score,weight\nx,a,[oops,high,1\n")
                .file("a.jsonl", "{\"text\":\"x\",\"label\":\"a\",\"labels\":[\"b\"],\"score\":1,\"columns\":3}");

        for (String file : List.of("a.csv", "a.jsonl")) {
            assertThat(reading.json(file)).containsExactly("{'text':'x','label':'a'}");
            assertThat(reading.json("classification", file)).containsExactly("{'text':'x','label':'a'}");
        }
    }

    @Test
    void aTableGivesListsAndNumbers() {
        Reading reading = new Reading(folder).file("a.csv", "Text;intents;w\nx;['a', 'b c'];0.5\ny;;-1e2\n");

        assertThat(reading.json(MULTI, "a.csv --field labels=intents --field weight=w"))
                .containsExactly(
                        "{'text':'x','weight':0.5,'labels':['a','b c']}", "{'text':'y','weight':-100.0,'labels':[]}");
        assertThatThrownBy(() -> reading.json(MULTI, "a.csv"))
                .hasMessageContaining("no column for labels or weight")
                .hasMessageContaining("--field labels=intents");
    }

    @Test
    void aDecimalCommaIsRefusedWithItsLine() {
        Reading reading = new Reading(folder).file("a.csv", "text;labels;weight\nx;a;0,5\n");

        assertThatThrownBy(() -> reading.json(MULTI, "a.csv"))
                .hasMessageContaining("a.csv:2: 'weight' holds")
                .hasMessageContaining("such as 0.5");
    }

    @Test
    void aBlankTargetIsKeptWhereNoTargetWouldMeanLearningThePrompt() {
        Reading reading = new Reading(folder).file("a.csv", "text,target\nx,\n");

        assertThat(reading.json("causal-lm", "a.csv")).containsExactly("{'text':'x','target':''}");
    }

    @Test
    void aPaddedHeaderIsNotedWhereATargetsSpaceMatters() {
        Reading reading = new Reading(folder).file("a.csv", "text, target\nx, y\n");
        List<String> notices = new ArrayList<>();

        reading.options("a.csv")
                .checkedCorpus(reading.config("causal-lm"))
                .read(sentence -> {}, () -> {}, notices::add);

        assertThat(notices).singleElement().asString().contains("a.csv:1:", "double quotes");
    }
}
