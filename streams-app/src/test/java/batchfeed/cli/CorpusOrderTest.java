package batchfeed.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.error.Failure;
import batchfeed.record.Sentence;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CorpusOrderTest {
    private Reading in;

    @BeforeEach
    void writeFiles(@TempDir Path folder) {
        in = new Reading(folder)
                .file("a.txt", "a1\na2\na3\na4\n")
                .file("b.txt", "b1\n")
                .file("empty.txt", "");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "b.txt empty.txt a.txt | b1 a1 a2 a3 a4 end",
                "a.txt b.txt a.txt --interleave | a1 b1 a1 a2 a2 a3 a3 a4 a4 end",
                "a.txt b.txt --weights 3,1 --count 9 | a1 a2 a3 b1 a4 a1 a2 b1 a3 end",
                "a.txt b.txt --weights=0.75,.25 --count 9 | a1 a2 a3 b1 a4 a1 a2 b1 a3 end",
                "a.txt --epochs 2 --count 2 | a1 a2 end a1 a2 end"
            })
    void sentencesComeInTheOrderAskedFor(String call, String expected) {
        assertThat(String.join(" ", in.texts(call))).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a.txt b.txt --weights 3,1 | add --count",
                "a.txt b.txt --weights 3 --count 5 | 1 value for 2 files",
                "a.txt empty.txt --weights 1,1 --count 5 | empty.txt: has no sentences",
                "empty.txt --epochs forever | nothing to repeat",
                "a.txt b.txt --weights 1,0 --count 5 | above 0",
                "a.txt b.txt --weights 1,1e99 --count 5 | above 0",
                "a.txt --epochs 0 | a number from 1",
                "a.txt --field txet=a | no field",
                "a.txt --tag-column 2 | --format conll",
                "a.txt gone.txt | gone.txt: no such file"
            })
    void aWrongCallSaysWhatToDo(String call, String expected) {
        assertThatThrownBy(() -> in.texts(call)).isInstanceOf(Failure.class).hasMessageContaining(expected);
    }

    @Test
    void anEmptyFileIsPointedOut() {
        assertThat(in.notices("a.txt empty.txt --epochs 2"))
                .singleElement()
                .asString()
                .endsWith("empty.txt has no sentences");
    }

    @Test
    void epochsThatRepeatTheSameFewSentencesArePointedOut() {
        String call = "a.txt b.txt --weights 2,1 --count 3 --epochs 5";
        assertThat(in.notices(call)).singleElement().asString().contains("same 3 sentences", "--shuffle");
        assertThat(in.notices(call + " --shuffle")).isEmpty();
        assertThat(in.notices("a.txt b.txt --weights=0.33,0.67 --count 9"))
                .singleElement()
                .asString()
                .contains("not kept");
    }

    @Test
    void sourcesGoWithTheirFiles() {
        assertThat(in.sentences("b.txt b.txt --source x --source y"))
                .map(Sentence::source)
                .containsExactly("x", "y");
        assertThat(in.sentences("b.txt b.txt --source x")).map(Sentence::source).containsExactly("x", "x");
    }

    @Test
    void aShuffleIsSeededAndDiffersByEpoch() {
        List<String> lines = IntStream.range(0, 100).mapToObj(Integer::toString).toList();
        in.file("n.txt", String.join("\n", lines));
        List<String> both = in.texts("n.txt --shuffle --epochs 2");
        assertThat(both.subList(0, 100))
                .containsExactlyInAnyOrderElementsOf(lines)
                .isNotEqualTo(lines);
        assertThat(both.subList(101, 201))
                .containsExactlyInAnyOrderElementsOf(lines)
                .isNotEqualTo(both.subList(0, 100));
        assertThat(in.texts("n.txt --shuffle --epochs 2")).isEqualTo(both);
        assertThat(in.texts("n.txt --shuffle --epochs 2 --seed 1")).isNotEqualTo(both);
    }

    @Test
    void shuffledWeightsKeepTheirTurns() {
        assertThat(String.join("", in.texts("a.txt b.txt --weights 2,1 --count 30 --shuffle")))
                .matches("(a.a.b1){10}end");
    }
}
