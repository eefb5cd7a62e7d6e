package batchfeed.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import batchfeed.error.UsageError;
import batchfeed.record.Conversation;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConversationsTest {
    private static final String FEED = "task: causal-lm\ntokenizer: {path: model}\n";
    private static final String TURNS = "{% for m in messages %}<{{ m.role }}>{{ m.content }}</s>{% endfor %}";
    private static final String TEMPLATE = TURNS + "{% if add_generation_prompt %}<assistant>{% endif %}";
    private static final String LONG = "one two three four five six seven eight nine ten eleven twelve thirteen";

    @TempDir
    Path folder;

    private Path model;

    @BeforeEach
    void copyTokenizer() throws IOException {
        model = Files.createDirectory(folder.resolve("model"));
        Files.copy(Feeds.tokenizer("byte-level").resolve("tokenizer.json"), model.resolve("tokenizer.json"));
        settings("'chat_template': '" + TEMPLATE + "'");
    }

    @Test
    void theAssistantsTurnsAreLearnedWithWhatClosesThemUnlessTheirWeightIsZero() {
        String chat = chat("assistant:Hi", "user:A", "assistant:B", "user:C", "assistant:D");

        assertThat(shown(FEED, chat))
                .isEqualTo("<assistant>Hi</s><user>A</s><assistant>[B</s>]<user>C</s><assistant>[D</s>]");
        assertThat(shown(FEED, chat.replace("'B'", "'B', 'weight': 0.0"))).contains("B</s><user>", "[D</s>]");
    }

    @Test
    void generationBlocksDecideAndStillHeedAWeight() {
        Feeds.write(
                folder,
                "t.jinja",
                "{% for m in messages %}{% if m.role == 'user' %}{{ m.content }}"
                        + "{% else %}{% generation %}={{ m.content }}{% endgeneration %};{% endif %}{% endfor %}");
        String feed = FEED + "chat-template: t.jinja";
        String chat = chat("user:A", "assistant:B", "user:C", "assistant:D");

        assertThat(shown(feed, chat)).isEqualTo("A[=B];C[=D];");
        assertThat(shown(feed, chat.replace("'B'", "'B', 'weight': 0"))).isEqualTo("A=B;C[=D];");
    }

    @Test
    void aTurnThatCannotBePlacedIsRefused() {
        for (String template :
                List.of("{{ messages[::-1] | map(attribute='content') | join }}", TURNS + "<assistant>")) {
            Feeds.write(model, "chat_template.jinja", template);

            assertThat(reasons(FEED, chat("user:A", "assistant:B", "user:C", "assistant:D")))
                    .singleElement()
                    .asString()
                    .contains("template-failed", "not certain", "{% generation %}");
        }
        assertThat(reasons(FEED, chat("user:A", "assistant:B"))).hasSize(1);
    }

    @Test
    void aRowHasOnlyWhatTheTemplateWroteAndInferenceEndsInThePrompt() {
        String roberta = "task: causal-lm\ntokenizer: {path: @roberta}\nchat-template: t.jinja\n";
        Feeds.write(folder, "t.jinja", TEMPLATE);
        Feeds trained = Feeds.run(folder, roberta, chat("user:A", "assistant:B"));
        Feeds asked = Feeds.run(folder, roberta + "mode: inference", chat("user:A"));

        assertThat(trained.spelled("input_ids").get(0).replace(" ", "")).isEqualTo("<user>A</s><assistant>B</s>");
        assertThat(trained.spelled("labels").get(0)).endsWith("- B </s>").startsWith("- -");
        assertThat(asked.spelled("input_ids").get(0).replace(" ", "")).isEqualTo("<user>A</s><assistant>");
    }

    @Test
    void filesGoBeforeTheConfigAndToolsChooseTheirOwnTemplate() throws IOException {
        String plain = chat("user:A", "assistant:B");
        String withTools = plain.replace("]}", "], 'tools': [{'name': 'f'}]}");
        settings("'chat_template': [{'name': 'default', 'template': '1" + TEMPLATE
                + "'}, {'name': 'tool_use', 'template': '2{{ tools[0].name }}" + TEMPLATE + "'}]");
        assertThat(shown(FEED, plain)).startsWith("1<");
        assertThat(shown(FEED, withTools)).startsWith("2f<");

        Feeds.write(model, "chat_template.jinja", "3" + TEMPLATE);
        assertThat(shown(FEED, withTools)).startsWith("3<");
        Feeds.write(
                Files.createDirectory(model.resolve("additional_chat_templates")), "tool_use.jinja", "4" + TEMPLATE);
        assertThat(shown(FEED, plain)).startsWith("3<");
        assertThat(shown(FEED, withTools)).startsWith("4<");
    }

    @Test
    void theDateIsTheConfigsOrElseTheFeedsFirstDay() {
        Feeds.write(model, "chat_template.jinja", "{{ strftime_now('%Y-%m-%d') }}" + TEMPLATE);
        Conversation chat = Conversation.of(Feeds.sentence(chat("user:A")));
        Chats dated = new Chats(Feeds.config(folder, FEED + "chat-date: 2024-02-29"));
        Chats undated = new Chats(Feeds.config(folder, FEED));

        List.of(dated, undated).forEach(each -> each.dateBy(() -> LocalDate.of(2020, 1, 2)));

        assertThat(dated.prompt(chat)).startsWith("2024-02-29<");
        assertThat(undated.prompt(chat)).startsWith("2020-01-02<");
    }

    @Test
    void aTokenizersTemplateNeverStopsPlainTextNorChangesTheFingerprint() {
        String fingerprint = Pipeline.load(Feeds.config(folder, FEED)).fingerprint();
        Feeds.write(model, "chat_template.jinja", "{% include 'x' %}");

        assertThat(reasons(FEED, "{'text': 'a b'}", chat("user:A", "assistant:B")))
                .singleElement()
                .asString()
                .contains("line 1: the tag 'include'", "chat-template: FILE");
        assertThat(Pipeline.load(Feeds.config(folder, FEED)).fingerprint()).isEqualTo(fingerprint);
    }

    @Test
    void whatTransformersMightRenderOtherwiseIsRefused() {
        settings("'tokenizer_class': 'LlamaTokenizer', 'chat_template': '{{ bos_token }}" + TEMPLATE + "'");
        assertThat(reasons(FEED, chat("user:A", "assistant:B")).toString()).contains("it reads bos_token");

        settings("'sanitize_control_tokens': true, 'chat_template': '" + TEMPLATE + "'");
        assertThat(reasons(FEED, chat("user:A", "assistant:B"), chat("user:<|endoftext|>", "assistant:B")))
                .singleElement()
                .asString()
                .contains("sanitize_control_tokens");
    }

    @Test
    void aConversationWithNothingToLearnOrNoTemplateSaysSo() {
        assertThat(reasons(FEED, chat(), chat("user:A", "Assistant:B")).toString())
                .contains("empty: the conversation has no messages", "no-target", "the role 'assistant'");
        settings("'chat_template': null");
        assertThat(reasons(FEED, chat("user:A", "assistant:B")).toString()).contains("has no chat template");
    }

    @Test
    void aWrongKeyStopsTheStart() {
        Feeds.write(folder, "open.jinja", "\n{% for m in messages %}");
        Feeds.write(folder, "notes.txt", "Hello");
        for (String[] wrong : new String[][] {
            {"chat-template: open.jinja", "line 2: expected endfor"},
            {"chat-template: notes.txt", "is no chat template"},
            {"chat-template: absent.jinja", "relative to the config"},
            {"chat-date: 31.1.2025", "such as 2025-01-31"}
        }) {
            assertThatThrownBy(() -> new Chats(Feeds.config(folder, FEED + wrong[0])))
                    .isInstanceOf(UsageError.class)
                    .hasMessageContainingAll("feed.yaml:4", wrong[1]);
        }
    }

    @Test
    void holdoutGoesByTheUsersTurnsAndPassesOverSystemTurnsAndTools() {
        String tools = "], 'tools': [{'description': '" + LONG + "'}]}";
        String held =
                chat("system:" + LONG, "user:Why so?", "assistant:Because").replace("]}", tools);
        String answer = chat("user:Other", "assistant:" + LONG.replace("e", "a"));
        Feeds.write(folder, "test.jsonl", (held + "\n" + answer + "\n{'text': 'And how?'}").replace('\'', '"'));

        Feeds feed = Feeds.run(
                folder,
                FEED + "holdout: [test.jsonl]",
                chat("system:Another", "user:WHY so", "assistant:No"),
                chat("user:And how", "assistant:So"),
                chat("user:Say it", "assistant:Well, " + LONG.replace("e", "a")),
                "{'text': 'Why so?', 'target': ' No'}",
                chat("system:" + LONG, "user:Why not?", "assistant:Because").replace("]}", tools),
                chat("system:Why so?", "user:Hello", "assistant:Why so?"));

        assertThat(feed.codes()).containsOnly("held-out");
        assertThat(feed.rejects).map(Rejected::offset).containsExactly(0L, 1L, 2L, 3L);
    }

    @Test
    void dedupeComparesAllThatIsRendered() {
        String first = chat("user:a b", "assistant:c");
        String[] posted = {
            first,
            "{'conversations': [{'value': 'a b', 'from': 'human'}, {'from': 'gpt', 'value': 'c'}]}",
            chat("user:A, b!", "assistant:C"),
            chat("user:a", "assistant:b c"),
            chat("system:a b", "assistant:c"),
            first.replace("]}", "], 'tools': [{'name': 'f'}]}")
        };

        assertThat(Feeds.run(folder, FEED + "dedupe: {match: exact}", posted).rejects)
                .map(Rejected::offset)
                .containsExactly(1L);
        assertThat(Feeds.run(folder, FEED + "dedupe: {match: normalized}", posted).rejects)
                .map(Rejected::offset)
                .containsExactly(1L, 2L);
    }

    @Test
    void transformsEditWhatIsSaidAndNotTheMarkup() {
        Feeds.write(model, "chat_template.jinja", "X" + TEMPLATE);
        Feeds feed = Feeds.run(
                folder,
                FEED + "sources: {default: {transforms: [lowercase, {prefix: {text: P, target: T}}]}}",
                chat("user:A", "assistant:B"));

        assertThat(feed.spelled("input_ids").get(0).replace(" ", "")).isEqualTo("X<user>PĠa</s><assistant>TĠb</s>");
    }

    private void settings(String more) {
        Feeds.write(
                model, "tokenizer_config.json", ("{'eos_token': '<|endoftext|>', " + more + "}").replace('\'', '"'));
    }

    /** Each message is a role, a colon and the content. */
    private static String chat(String... messages) {
        return Arrays.stream(messages)
                .map(message -> "{'role': '" + message.replaceFirst(":", "', 'content': '") + "'}")
                .collect(Collectors.joining(", ", "{'messages': [", "]}"));
    }

    /** The text, with what is learned in brackets. */
    private String shown(String feed, String chat) {
        Sentence sentence = Feeds.sentence(chat);
        return new Chats(Feeds.config(folder, feed))
                .segments(Conversation.of(sentence)).stream()
                        .map(segment -> segment.train() ? "[" + segment.text() + "]" : segment.text())
                        .collect(Collectors.joining());
    }

    private List<String> reasons(String feed, String... sentences) {
        return Feeds.run(folder, feed, sentences).rejects.stream()
                .map(rejected -> rejected.code() + ": " + rejected.reason())
                .toList();
    }
}
