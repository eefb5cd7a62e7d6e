package batchfeed.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConversationJsonTest {
    private static final String PLAIN =
            "{'messages':[{'role':'user','content':'A'},{'role':'assistant','content':'B'}]}";

    @ParameterizedTest
    @ValueSource(
            strings = {
                PLAIN,
                "{'messages':[{'content':'A','role':'user','name':null},{'role':'assistant','content':'B','tool_calls':[]}],'tools':[]}",
                "{'conversations':[{'from':'human','value':'A','weight':null},{'from':'gpt','value':'B'}],'messages':null}",
                "{'prompt':[{'role':'user','content':'A'}],'completion':[{'role':'assistant','content':'B'}]}",
                "{'prompt':'A','text':' ','messages':[{'role':'user','content':'A'},{'role':'assistant','content':'B'}]}"
            })
    void everyFormGivesTheSameSentence(String record) {
        assertThat(written(Feeds.sentence(record))).isEqualTo(PLAIN);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[{\"role\": \"user\", \"content\": \"\\u0041\"}, {\"role\": \"assistant\", \"content\": \"B\"}]",
                "[{'role': 'user', 'content': '\\x41', 'weight': None}, {'role': 'assistant', 'content': \"B\"}]",
                "[{'role': 'user', 'content': 'A'}\n {'role': 'assistant', 'content': 'B', 'tool_calls': array([],\n dtype=object)}  ]",
                "['{\"role\":\"user\",\"content\":\"A\"}'\n '{\"role\":\"assistant\",\"content\":\"B\"}']"
            })
    void aCellOrOurOwnSchemaMayHoldTheListAsJsonOrAsPythonPrintsIt(String cell) {
        Sentence posted = Sentence.builder().set(Field.MESSAGES, cell).build();

        assertThat(written(Feeds.sentence(cell(cell)))).isEqualTo(PLAIN);
        assertThat(written(Body.of(posted).sentence())).isEqualTo(PLAIN);
    }

    @Test
    void aPartOfAToolsSchemaMayBeAStringOfJson() {
        JsonNode row = JsonNodeFactory.instance
                .objectNode()
                .put("tools", "[{'function': {'description': '{}', 'parameters': {'properties': '{\"a\":{}}'}}}]");

        assertThat(written(Feeds.sentence(row)))
                .isEqualTo("{'tools':[{'function':{'description':'{}','parameters':{'properties':{'a':{}}}}}]}");
    }

    @Test
    void theAnswersInAPromptAreNotLearned() {
        Sentence sentence = Feeds.sentence(
                "{'prompt':[{'role':'assistant','content':'A'}],'completion':[{'role':'assistant','content':'B'}]}");

        assertThat(Conversation.of(sentence).messages().valueStream().map(Conversation::isLearned))
                .containsExactly(false, true);
    }

    @Test
    void anArgumentsNullStaysUnlessATableFilledItIn() {
        String call = "{'role':'assistant','tool_calls':[{'id':null,'arguments':{'a':1e0,'b':null}}]}]";
        String tools = ",'tools':[{'a':{'default':null},'b':null}]}";

        Sentence meant = Feeds.sentence("{'messages':[{'role':'user'}," + call + tools);
        Sentence filled = Feeds.sentence("{'messages':[{'role':'user','tool_calls':null}," + call + tools);

        assertThat(written(meant)).endsWith("[{'arguments':{'a':1.0,'b':null}}]}],'tools':[{'a':{'default':null}}]}");
        assertThat(written(filled)).endsWith("[{'arguments':{'a':1.0}}]}],'tools':[{'a':{}}]}");
        assertThat(Body.of(meant).sentence()).isEqualTo(meant);
    }

    @Test
    void aRecordWithATextGivesWhatItAlwaysGaveUnlessTheMessagesAreNamed() {
        JsonNode both = SentenceJson.write(Feeds.sentence(PLAIN), Map.of("messages", "chat"))
                .put("text", "T")
                .put("messages", 3)
                .put("tools", "none");
        SentenceJson named = new SentenceJson(
                field -> Map.of("messages", "chat", "tools", "-").getOrDefault(field, field), field -> true, List.of());

        assertThat(Body.of(Feeds.sentence(both)).version()).isOne();
        assertThat(written(named.read(both))).isEqualTo(PLAIN);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "{'role': 'user'}|must be a list",
                "['Hello']|must be an object",
                "[{'content': 'A'}]|has no role",
                "[{'role': 'user', 'content': 3}]|must be text or a list of parts",
                "[{'role': 'assistant', 'weight': '0'}]|must be 0 or 1",
                "[{'from': 'function_call', 'value': 'A'}]|none of human, gpt",
                "[{'role': 'user', 'content': '\\ud83d'}]|surrogate",
                "[{'role': 'user', 'content': 'A|cut short",
                "[{'role': 'user'} ... {'role': 'user'}]|NumPy has left items out"
            })
    void whatIsNoConversationIsRefusedWithTheCause(String cell, String cause) {
        assertThatThrownBy(() -> Feeds.sentence(cell(cell)))
                .isInstanceOf(BadSentence.class)
                .hasMessageContaining(cause);
    }

    private static JsonNode cell(String text) {
        return JsonNodeFactory.instance.objectNode().put("messages", text);
    }

    private static String written(Sentence sentence) {
        return SentenceJson.write(sentence).toString().replace('"', '\'');
    }
}
