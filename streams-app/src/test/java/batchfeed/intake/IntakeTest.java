package batchfeed.intake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import batchfeed.batching.Window;
import batchfeed.error.UsageError;
import batchfeed.protocol.Item;
import batchfeed.protocol.Marker;
import batchfeed.record.Body;
import batchfeed.record.Origin;
import batchfeed.store.MemoryStore;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The stages through {@code preview}'s path, where the end of the input is the end of time. */
class IntakeTest {
    private static final String BASE =
            "task: classification\ntokenizer: {path: @wordpiece}\nlabels: [a, b, other]\nbatch: {shuffle: false}\n";
    private static final String THIRTEEN = "one two three four five six seven eight nine ten eleven twelve thirteen";

    @TempDir
    Path folder;

    private Feeds run(String yaml, String... sentences) {
        return Feeds.run(folder, BASE + yaml, sentences);
    }

    private static List<String> rejects(Feeds feed) {
        return feed.rejects.stream()
                .map(reject -> reject.offset() + " " + reject.code())
                .toList();
    }

    @Test
    void halvesMeetInEitherOrderAndTakeTheLaterPosition() {
        Feeds feed = run(
                "join:",
                "{'id': '1', 'text': 'a'}",
                "{'id': '2', 'label': 'b'}",
                "{'id': '2', 'text': 'y'}",
                "{'id': '1', 'label': 'a'}",
                "{'text': 'a', 'label': 'a'}",
                "{'text': 'a'}");

        assertThat(feed.positions()).containsExactly(List.of(2L, 3L, 4L));
        assertThat(feed.spelled("labels")).containsExactly("b", "a", "a");
        assertThat(rejects(feed)).containsExactly("5 missing-field");
    }

    @Test
    void whatStaysIncompleteTakesTheDefaultsOrIsUnmatched() {
        Feeds feed = run("join: {defaults: {label: other}}", "{'id': '1', 'text': 'a'}", "{'id': '2', 'label': 'b'}");

        assertThat(feed.spelled("labels")).containsExactly("other");
        assertThat(rejects(feed)).containsExactly("1 unmatched");
        assertThat(feed.rejects.get(0).reason()).contains("its text did not come");
    }

    @Test
    void theJoinWaitsForWhatIsRequired() {
        Feeds feed = run(
                "join:\nrequire: [text_pair]\ncolumns: [weight]",
                "{'id': '1', 'text': 'a', 'label': 'a'}",
                "{'id': '1', 'weight': 2}",
                "{'id': '1', 'text_pair': 'y'}");

        assertThat(feed.positions()).containsExactly(List.of(2L));
        assertThat(feed.values("weight")).containsExactly("2.0");
    }

    @Test
    void aCorrectionReplacesTheOldFormEvenWhenItIsTakenBack() {
        Feeds feed = run(
                "join:\ndedupe:",
                "{'id': '1', 'text': 'a', 'label': 'typo'}",
                "{'id': '1', 'label': 'a'}",
                "{'id': '1', 'label': 'b'}",
                "{'id': '1', 'label': 'a'}",
                "{'id': '1', 'label': 'a', 'target': 'unread'}");

        assertThat(feed.positions()).containsExactly(List.of(3L));
        assertThat(feed.spelled("labels")).containsExactly("a");
        assertThat(rejects(feed)).containsExactly("4 duplicate");
    }

    @Test
    void aCorrectionTakesTheOldFormFromCarriedRowsAndPools() {
        Feeds feed = run(
                "join:\nwindow: {sentences: 1, leftover: carry}\nmix: {replay: 50%}",
                "{'id': '1', 'text': 'a', 'label': 'a'}",
                "{'id': '1', 'label': 'b'}",
                "{'id': '2', 'text': 'a', 'label': 'b'}");

        assertThat(feed.positions()).containsExactly(List.of(1L, 2L, 1L));
    }

    @Test
    void aLaterEpochAndARetryAreNoDuplicates() {
        Feeds feed = new Feeds();
        Pipeline pipeline = Pipeline.load(Feeds.config(folder, BASE + "join:\ndedupe:"));
        Window window = pipeline.window(0, 1, "", new MemoryStore());
        Intake intake = pipeline.intake(new MemoryStore(), new long[2], item -> window.accept(item, feed));
        Body whole = Body.of(Feeds.sentence("{'id': '1', 'text': 'a', 'label': 'a'}"));

        intake.accept(new Item.Posted(new Origin(null, 0, 0), whole, null), 0);
        intake.accept(new Item.Posted(new Origin(null, 0, 1), whole, new Origin(null, 0, 0)), 0);
        intake.accept(new Item.Marked(Marker.END, 0), 0);
        intake.accept(new Item.Posted(new Origin(null, 1, 2), whole, null), 0);
        intake.accept(
                new Item.Posted(new Origin(null, 0, 3), Body.of(Feeds.sentence("{'id': '1', 'label': 'a'}")), null), 0);
        intake.accept(new Item.Posted(new Origin(null, 0, 4), whole, null), 0);
        window.flush(feed);

        assertThat(feed.positions()).containsExactly(List.of(0L, 1L), List.of(4L));
        assertThat(rejects(feed)).containsExactly("2 duplicate", "3 duplicate");
    }

    @Test
    void aFormThatWasCorrectedIsNotRetriedEvenAfterItsIdIsForgotten() {
        List<Item> out = new ArrayList<>();
        Intake intake = Pipeline.load(Feeds.config(folder, BASE + "join: {wait: 1s}"))
                .intake(new MemoryStore(), new long[1], out::add);
        Body typo = Body.of(Feeds.sentence("{'id': '1', 'text': 'a', 'label': 'typo'}"));
        Body mended = Body.of(Feeds.sentence("{'id': '1', 'text': 'a', 'label': 'new'}"));
        intake.accept(new Item.Posted(new Origin(null, 0, 0), typo, null), 0);
        intake.accept(new Item.Posted(new Origin(null, 0, 1), mended, null), 0);
        assertThat(intake.expireSome(5000, 5000)).isTrue();
        out.clear();

        intake.accept(new Item.Posted(new Origin(null, 0, 2), typo, new Origin(null, 0, 0)), 5000);
        intake.accept(new Item.Posted(new Origin(null, 0, 3), mended, new Origin(null, 0, 1)), 5000);

        assertThat(out).hasExactlyElementsOfTypes(Item.Refused.class, Item.Posted.class);
    }

    @Test
    void theOrderOfASentencesLabelsMakesNoDifference() {
        Feeds feed = run(
                "problem: multi-label\njoin:\ndedupe:",
                "{'id': '1', 'text': 'a', 'labels': ['a', 'b']}",
                "{'id': '1', 'labels': ['b', 'a']}",
                "{'text': 'a', 'labels': ['b', 'a', 'b']}",
                "{'text': 'a', 'labels': ['b']}");

        assertThat(rejects(feed)).containsExactly("1 duplicate", "2 duplicate");
    }

    @Test
    void duplicatesAreEqualInEveryFieldThatTheTaskReads() {
        String[] sentences = {
            "{'text': 'Straße, ﬁn!', 'label': 'a', 'id': '1'}",
            "{'text': 'Straße, ﬁn!', 'label': 'a', 'id': '2', 'source': 's', 'target': 't'}",
            "{'text': 'Straße, ﬁn!', 'label': 'b'}",
            "{'text': 'STRASSE fin', 'label': 'a'}",
            "{'text': 'strasse', 'text_pair': 'fin', 'label': 'a'}",
            "{'text': '你好。', 'label': 'a'}",
            "{'text': '你 好', 'label': 'a'}",
            "{'text': '?', 'label': 'a'}",
            "{'text': '!', 'label': 'a'}"
        };

        assertThat(rejects(run("dedupe:", sentences))).containsExactly("1 duplicate");
        assertThat(rejects(run("dedupe: {match: normalized}", sentences)))
                .containsExactly("1 duplicate", "3 duplicate", "6 duplicate");
    }

    @Test
    void aHeldOutFileIsReadAsPostReadsIt() {
        Feeds.write(folder, "test.tsv", "a\tmy card\tis lost\n");
        String parquet = Path.of("src/test/resources/parquet/labels.parquet")
                .toAbsolutePath()
                .toString();

        Feeds feed = run(
                "holdout: [{file: test.tsv, columns: [label, title, body], fields: {text: '{title} {body}'}}, '"
                        + parquet + "']",
                "{'text': 'my card is lost', 'label': 'a'}",
                "{'text': 'my card', 'label': 'a'}",
                "{'text': 'b', 'label': 'a'}");

        assertThat(rejects(feed)).containsExactly("0 held-out", "2 held-out");
    }

    @Test
    void heldOutInputsAndRunsOfThirteenWordsAreRejected() {
        String shared = "please answer the question that follows here in as few words as you can ";
        Feeds.write(
                folder,
                "test.csv",
                "question\nWhere is my card?\nzero " + THIRTEEN + "\n"
                        + IntStream.range(0, 11)
                                .mapToObj(i -> shared + "q" + i + "\n")
                                .collect(Collectors.joining()));

        Feeds feed = run(
                "holdout: [{file: test.csv, fields: {text: question}}]",
                "{'text': 'where IS my card', 'label': 'b'}",
                "{'text': 'where is my card now', 'label': 'a'}",
                "{'text': 'a', 'text_pair': 'so " + THIRTEEN + "!', 'label': 'a'}",
                "{'text': '" + THIRTEEN.replace("one", "so") + "', 'label': 'a'}",
                "{'text': '" + shared + "new', 'label': 'a'}",
                "{'text': '" + shared + "q3', 'label': 'a'}");

        assertThat(rejects(feed)).containsExactly("0 held-out", "2 held-out", "5 held-out");
    }

    @Test
    void aLongTextHasTheWordsOfItsPieces() {
        Random random = new Random(3);
        List<String> words = random.ints(3000, 0, 4)
                .mapToObj(List.of("e\u0301te\u0301", "𐐀𐐁", "你", "x".repeat(700))::get)
                .toList();

        assertThat(WordHashes.of(List.of(String.join(" ", words))))
                .hasSize(3000)
                .isEqualTo(WordHashes.of(words));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        mix: {replay: {share: 30}} | written as 30% or 0.3, not '30'
        mix: {replay: 60%, general: 0.4} | must sum to under 100%
        mix: {share: 30%} | as in mix: {replay:
        mix: {replay: {keep: 5}} | expected a share
        holdout: [absent.csv] | absent.csv: no such file
        holdout: [feed.yaml, {file: feed.yaml, format: csv}] | no column for text
        join: {defaults: {lable: a}} | did you mean 'label'?
        require: [tagret] | did you mean 'target'?
        inputs: [test.sentences] | reads or writes test.sentences already
        inputs: [{topic: t, input: text}] | plain text cannot give
        """)
    void aWrongStageIsRefusedWithTheFix(String yaml, String message) {
        assertThatThrownBy(() -> run(yaml)).isInstanceOf(UsageError.class).hasMessageContaining(message);
    }
}
