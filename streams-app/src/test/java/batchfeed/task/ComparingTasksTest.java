package batchfeed.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.record.Batch;
import batchfeed.record.Field;
import batchfeed.record.JsonTree;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import batchfeed.record.SideJson;
import batchfeed.record.Tensor;
import batchfeed.report.SpelledRow;
import java.nio.CharBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Preference, feedback and embedding with the rest of a feed. Python's test_library_tasks.py compares their tensors. */
class ComparingTasksTest {
    private static final String BYTES = "tokenizer: {path: @byte-level}\n";
    private static final String PREFERENCE = "task: preference\n" + BYTES;
    private static final String FEEDBACK = "task: feedback\n" + BYTES;
    private static final String EMBEDDING = "task: embedding\n" + BYTES;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "batch: {max-tokens: 200, pad-to-multiple-of: 4}",
                "batch: {max-tokens: 200, count: real, sort: descending}",
                "batch: {max-tokens: 200}\nwindow: {sentences: 50, leftover: carry}"
            })
    void everySentenceComesOnceAndEveryTensorRowCountsInTheBudget(String keys) {
        Random random = new Random(1);
        String[] records = IntStream.range(0, 300)
                .mapToObj(place ->
                        "{'text': 'q%d%s', 'target': 'p%d', 'negatives': %s, 'chosen': '%s', 'rejected': '%s', 'label': true}"
                                .formatted(
                                        place,
                                        " to".repeat(random.nextInt(30)),
                                        random.nextInt(20),
                                        random.ints(0, 30)
                                                .distinct()
                                                .limit(random.nextInt(3))
                                                .mapToObj("'n%d'"::formatted)
                                                .toList(),
                                        " a".repeat(random.nextInt(30)),
                                        " the".repeat(random.nextInt(30))))
                .toArray(String[]::new);
        for (String task : List.of(PREFERENCE, FEEDBACK, EMBEDDING)) {
            Feeds feed = run(task + "max-length: 48\n" + keys, records);
            assertThat(feed.positions().stream().flatMap(List::stream))
                    .containsExactlyInAnyOrderElementsOf(
                            LongStream.range(0, 300).boxed().toList());
            List<Long> costs = new ArrayList<>();
            for (Batch batch : feed.batches) {
                costs.add(places(batch, ".*attention_mask")
                        .filter(real -> real == 1 || !keys.contains("real"))
                        .count());
                assertThat(places(batch, "(?!KL).*attention_mask").sum()).isEqualTo(batch.realTokens());
                assertThat(places(batch, "(?!KL).*attention_mask").count())
                        .isEqualTo(batch.realTokens() + batch.padding());
                assertThat(batch.targetCount()).isEqualTo(batch.rows());
                if (task.equals(EMBEDDING)) {
                    assertThat(Arrays.stream(batch.offsets())
                                    .mapToObj(place -> Feeds.sentence(records[(int) place]))
                                    .flatMap(sentence -> Stream.of(Field.TEXT, Field.TARGET, Field.NEGATIVES)
                                            .flatMap(field -> sentence.texts(field).stream())))
                            .doesNotHaveDuplicates();
                }
            }
            assertThat(Collections.max(costs)).isBetween(180L, 200L);
        }
    }

    @Test
    void aTextThatManySentencesShareCostsNoMoreBatchesThanItMust() {
        String[] records = IntStream.range(0, 1200)
                .mapToObj(place ->
                        "{'anchor': 'q%d', 'positive': '%s'}".formatted(place, place < 300 ? "a" : "the fox " + place))
                .toArray(String[]::new);
        Feeds feed = run(EMBEDDING + "batch: {max-sentences: 4}", records);
        assertThat(feed.positions()).hasSize(300).allMatch(batch -> batch.size() == 4);
    }

    @Test
    void textsWithTheSameIdsAreKeptApart() {
        Feeds feed = run(
                "task: embedding\ntokenizer: {path: @wordpiece}\nmax-length: 4",
                "{'anchor': 'a', 'positive': 'the the the'}",
                "{'anchor': 'to', 'positive': 'the  the a'}",
                "{'anchor': 'the', 'positive': 'the '}");
        assertThat(feed.positions()).containsExactlyInAnyOrder(List.of(0L), List.of(1L));
        assertThat(feed.codes()).containsExactly("duplicate");
    }

    @Test
    void negativesAreBoundedAndGetThePositivesPrefix() {
        String many = "{'anchor': 'q', 'positive': 'p', 'negatives': %s}"
                .formatted(IntStream.range(0, 101).boxed().toList());
        assertThat(run(EMBEDDING, many).codes()).containsExactly("too-large");
        assertThat(run(EMBEDDING + "max-negatives: 40\nbatch: {max-tokens: 32}", many)
                        .codes())
                .containsExactly("too-long");
        Feeds feed =
                run(EMBEDDING + "max-negatives: 1\nsources: {default: {transforms: [{prefix: {target: a}}]}}", many);
        assertThat(feed.batches.get(0).tensors()).hasSize(6);
        assertThat(feed.spelled("negative_1_input_ids").get(0)).startsWith("a ").endsWith("0");
    }

    @Test
    void aThumbJoinsItsAnswerAndAChangedThumbReplacesIt() {
        Feeds feed = run(
                FEEDBACK + "join: {defaults: {label: false}}\nbatch: {shuffle: false}",
                "{'id': 'early', 'label': 1}",
                "{'id': 'changed', 'prompt': 'a', 'completion': ' a', 'label': false}",
                "{'id': 'early', 'prompt': 'a', 'completion': ' a a'}",
                "{'id': 'changed', 'label': 'True'}",
                "{'id': 'silent', 'completion': [{'role': 'assistant', 'content': 'replaced'}]}",
                "{'id': 'silent', 'prompt': 'a', 'completion': ' a a a'}",
                "{'id': 'odd', 'prompt': 'a', 'completion': ' the', 'label': 'maybe'}");
        assertThat(feed.batches.get(0).ids()).containsExactly("changed", "early", "silent");
        assertThat(places(feed.batches.get(0), "label")).containsExactly(1L, 1L, 0L);
        assertThat(feed.codes()).containsExactly("unknown-label");
    }

    @Test
    void aPreferenceWaitsForItsPromptJustWhenTheJoinIsOnHoweverThatIsWritten() {
        for (String on : List.of("join:", "join: true", "join: {}")) {
            assertThat(Feeds.config(folder, PREFERENCE + on).needs().get(0)).containsExactly("text", "messages");
        }
        for (String off : List.of("", "join: false")) {
            assertThat(Feeds.config(folder, PREFERENCE + off).needs().get(0)).contains("chosen_messages");
        }
    }

    @Test
    void holdoutAndDedupeSeeEverySide() {
        String run = "one two three four five six seven eight nine ten eleven twelve thirteen";
        Feeds.write(folder, "test.csv", "Prompt,chosen,rejected\nHeld out?,yes," + run + "\n");
        Feeds preferences = run(
                PREFERENCE + "holdout: [test.csv]\ndedupe: {match: normalized}",
                "{'prompt': 'a', 'chosen': ' b', 'rejected': ' c'}",
                "{'prompt': 'a', 'chosen': ' c', 'rejected': ' b'}",
                "{'prompt': 'A', 'chosen': ' B', 'rejected': ' C'}",
                "{'prompt': 'held out', 'chosen': ' b', 'rejected': ' c'}",
                "{'prompt': 'a', 'chosen': '" + run + "', 'rejected': ' c'}",
                "{'chosen': [{'role': 'user', 'content': 'held out'}], 'rejected': [{'role': 'user', 'content': 'b'}]}",
                "{'prompt': 'b', 'chosen': 'c', 'rejected': [{'role': 'assistant', 'content': '" + run + "'}]}");
        assertThat(preferences.codes()).containsExactly("duplicate", "held-out", "held-out", "held-out", "held-out");
        Feeds embeddings = run(
                EMBEDDING + "holdout: [{file: test.csv, fields: {text: prompt, target: rejected}}]\ndedupe: {}",
                "{'anchor': 'a', 'positive': 'b', 'negative': 'c'}",
                "{'anchor': 'a', 'positive': 'b', 'negative': 'd'}",
                "{'anchor': 'a', 'positive': 'b', 'negatives': ['c']}",
                "{'anchor': 'a', 'positive': 'b', 'negative': '" + run + "'}");
        assertThat(embeddings.codes()).containsExactly("duplicate", "held-out");
    }

    @Test
    void aReplayedSentenceHasItsShareOfAllRowsTokensAndNeverMeetsItsOwnTexts() {
        String[] records = IntStream.range(0, 400)
                .mapToObj(place -> "{'anchor': 'q%d', 'positive': 'p%d'}".formatted(place, place % 50))
                .toArray(String[]::new);
        Feeds feed = run(EMBEDDING + "mix: {replay: {share: 25%}}\nwindow: {sentences: 40}", records);
        long drawn = 0;
        long all = 0;
        for (Batch batch : feed.batches.subList(feed.closes.get(0), feed.batches.size())) {
            assertThat(Arrays.stream(batch.offsets()).map(place -> place % 50)).doesNotHaveDuplicates();
            all += batch.realTokens();
            drawn += IntStream.range(0, batch.rows())
                    .filter(batch.drawn()::get)
                    .map(row -> batch.lengths()[row])
                    .sum();
        }
        assertThat((double) drawn / all).isBetween(0.24, 0.26);
    }

    @Test
    void everyFormOfAConversationGivesTheSameRows() {
        Feeds.write(
                folder,
                "chat.jinja",
                "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"
                        + "{% if add_generation_prompt %}assistant:{% endif %}");
        String keys = "chat-template: chat.jinja\nbatch: {max-sentences: 1}";
        String asked = "{'role': 'user', 'content': 'q'}";
        String yes = "{'role': 'assistant', 'content': 'a'}";
        String no = "{'role': 'assistant', 'content': 'the b'}";
        Feeds preferences = run(
                PREFERENCE + keys,
                "{'prompt': [%s], 'chosen': [%s], 'rejected': [%s]}".formatted(asked, yes, no),
                "{'messages': [%s], 'chosen': 'a', 'rejected': 'the b'}".formatted(asked),
                "{'prompt': 'q', 'chosen': [%s], 'rejected': %s}".formatted(yes, no),
                "{'conversations': [{'from': 'human', 'value': 'q'}], 'chosen': {'from': 'gpt', 'value': 'a'}, 'rejected': 'the b'}",
                "{'chosen': [%1$s, %2$s], 'rejected': [%1$s, %3$s]}".formatted(asked, yes, no),
                "{'prompt': 'q', 'messages': [%1$s, %2$s], 'chosen': [%1$s, %2$s], 'rejected': [%1$s, %3$s]}"
                        .formatted(asked, yes, no),
                "{'chosen': [%s], 'rejected': [%s]}".formatted(yes, no),
                "{'prompt': [%s], 'chosen': [], 'rejected': [%s]}".formatted(asked, no));
        Feeds thumbs = run(
                FEEDBACK + keys,
                "{'prompt': [%s], 'completion': [%s], 'label': true}".formatted(asked, yes),
                "{'messages': [%s, %s], 'label': true}".formatted(asked, yes),
                "{'messages': [%s], 'label': true}".formatted(asked),
                "{'messages': [%s], 'label': true}".formatted(yes));
        for (Feeds feed : List.of(preferences, thumbs)) {
            assertThat(feed.codes()).containsExactly("missing-field", "missing-field");
            assertThat(feed.values("input_ids").stream().distinct()).hasSize(1);
            assertThat(feed.values("completion_mask").stream().distinct()).hasSize(1);
        }
        assertThat(preferences.values("input_ids").get(0))
                .startsWith(thumbs.values("input_ids").get(0));
    }

    @Test
    void aSentenceIsShownWithItsPromptOnceAndEachAnswer() {
        Feeds feed = run(
                PREFERENCE,
                "{'prompt': 'a', 'chosen': ' a', 'rejected': ' the'}",
                "{'prompt': 'a to', 'chosen': ' the a', 'rejected': ''}");
        Layout layout = Task.load(Feeds.config(folder, PREFERENCE)).layout();
        assertThat(SpelledRow.of(layout, feed.batches.get(0), 1).tables())
                .map(lines -> lines.get(0).tensor()
                        + lines.get(0).cells()
                        + lines.get(0).paddingAfter())
                .containsExactly("prompt[a, Ġto]0", "chosen[Ġthe, Ġa, <|endoftext|>]0", "rejected[<|endoftext|>]2");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "preference | mode: inference | has no inference",
                "preference | batch: {padding-side: left} | pads on the right",
                "preference | columns: [chosen] | choose another name",
                "embedding | columns: [negative] | choose another name",
                "embedding | overflow: split | cannot split",
                "feedback | tensors: [input_ids, KL_input_ids] | go together"
            })
    void aConfigThatCannotWorkIsRefused(String task, String keys, String why) {
        assertThatThrownBy(() -> Task.load(Feeds.config(folder, "task: " + task + "\n" + BYTES + keys)))
                .hasMessageContaining(why);
    }

    private Feeds run(String yaml, String... records) {
        FeedConfig config = Feeds.config(folder, yaml);
        SentenceJson json =
                new SentenceJson(name -> name, config::reads, List.of(), SideJson.of(name -> name, config::takes));
        List<Sentence> sentences = Stream.of(records)
                .map(record -> json.read(
                        JsonTree.parse(CharBuffer.wrap(record.replace('\'', '"').toCharArray()))))
                .toList();
        return Feeds.run(Pipeline.load(config), sentences);
    }

    private static LongStream places(Batch batch, String tensors) {
        List<Tensor> named = batch.tensors().stream()
                .filter(tensor -> tensor.name().matches(tensors))
                .toList();
        return named.stream()
                .flatMapToLong(tensor -> IntStream.range(0, tensor.size()).mapToLong(tensor::integerAt));
    }
}
