package batchfeed.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fields that are made of several, the config's names for fields, and text that would go unread. */
class JoinedFieldsTest {
    private static final String JOINED = "--field text={instruction}\\n\\n{input} --field target=output";

    private Reading in;

    @BeforeEach
    void writeFiles(@TempDir Path folder) {
        in = new Reading(folder)
                .file("a.csv", "Instruction,input,output\nSing.,,La\nAdd.,1 and 2,Three\n")
                .file("a.json", """
                        [{"instruction": "Sing.", "output": "La"},
                         {"instruction": "Add.", "input": "1 and 2", "output": "Three"}]""");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.csv", "a.json"})
    void theOptionAndTheConfigJoinAlike(String file) {
        String[] expected = {"{'text':'Sing.\\n\\n','target':'La'}", "{'text':'Add.\\n\\n1 and 2','target':'Three'}"};
        String task = "causal-lm\nfields: {text: \"{instruction}\\n\\n{input}\", target: output}";

        assertThat(in.json("causal-lm", file + " " + JOINED)).containsExactly(expected);
        assertThat(in.json(task, file)).containsExactly(expected);
        assertThat(in.notices("causal-lm", file + " " + JOINED)).isEmpty();
        assertThat(in.notices(task, file)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a.csv", "a.json"})
    void aMisspelledPartIsRefused(String file) {
        assertThatThrownBy(() -> in.json(file + " --field text={instruction}{inptu}"))
                .hasMessageContaining("'inptu' to join");
    }

    @Test
    void patternsHaveEscapesAndReachIntoObjects() {
        in.file("b.jsonl", "{\"a\": {\"b\": 1.50}, \"c\": null}\n{\"c\": \"\"}\n{}\n");
        assertThat(in.texts("b.jsonl --field text={{{a.b}}}\\t$1\\\\n{c}"))
                .containsExactly("{1.50}\t$1\\n", "", null, "end");
        assertThatThrownBy(() -> in.texts("b.jsonl --field text={a}{c}")).hasMessageContaining("b.jsonl:1: 'a' holds");
    }

    @Test
    void aFieldsOwnNameGoesBeforeTheConfigs() {
        in.file("b.jsonl", "{\"text\": \"own\", \"body\": \"other\"}\n{\"body\": \"only\"}\n");
        assertThat(in.json("masked-lm\nfields: {text: body}", "b.jsonl"))
                .containsExactly("{'text':'own'}", "{'text':'only'}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"b.jsonl", "b.csv"})
    void adviceMapsTheTargetTooAndUnreadTextIsNamed(String file) {
        in.file("b.jsonl", "{\"prompt\": \"Why?\", \"completion\": \" So\", \"n\": \"7\", \"id\": \"q\"}\n")
                .file("b.csv", "prompt,completion,n,id\nWhy?, So,7,q\n");
        assertThatThrownBy(() -> in.json("causal-lm", file))
                .hasMessageContaining("add --field text=prompt --field target=completion");
        assertThat(in.notices("causal-lm", file + " --field text=prompt"))
                .singleElement()
                .asString()
                .contains("nothing reads the text in 'completion';");
    }

    @Test
    void anInputThatTheTaskWouldDropIsToBeJoined() {
        assertThatThrownBy(() -> in.json("causal-lm", "a.json"))
                .hasMessageContaining("--field 'text={instruction}\\n\\n{input}' --field target=output");
        assertThat(in.notices(
                        "causal-lm", "a.json --field text=instruction --field text_pair=input --field target=output"))
                .singleElement()
                .asString()
                .contains("never reads text_pair", "--field 'text={instruction}\\n\\n{input}'");
    }

    @Test
    void aTableMayHoldConversationsUnderTheirOtherNames() {
        in.file("b.csv", "conversations\n\"[{'from': 'human', 'value': 'Hi'}]\"\n")
                .file("c.csv", "prompt,completion\n\"[{'role': 'user', 'content': 'Hi'}]\",[]\n");
        assertThat(in.json("causal-lm", "b.csv c.csv"))
                .hasSize(2)
                .containsOnly("{'messages':[{'role':'user','content':'Hi'}]}");
        assertThat(in.notices("causal-lm", "b.csv c.csv")).isEmpty();
    }
}
