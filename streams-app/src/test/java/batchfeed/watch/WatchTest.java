package batchfeed.watch;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import batchfeed.history.Alarm;
import batchfeed.history.Counts;
import batchfeed.history.History;
import batchfeed.record.Sentence;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WatchTest {
    private static final List<String> WORDS = List.of(
            "the", "that", "train", "before", "wind", "boat", "back", "open", "river", "came", "station", "this",
            "wait", "door", "room", "bridge", "ferry", "market", "until", "town", "still", "clock", "when", "house");

    @TempDir
    Path folder;

    private final Random random = new Random(1);

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            word   | 7     | tokens 'piano' (0% to
            word   | 16384 | tokens 'piano' (0% to
            label  | 100   | labels 'rare' (0% to
            length | 1000  | length 12 or more (
            """)
    void aShiftRaisesOneAlarmThatNamesItWhateverTheWindow(String shift, int window, String named) {
        Function<Sentence, Sentence.Builder> change = switch (shift) {
            case "word" -> usual -> usual.toBuilder().text(usual.text() + (random.nextInt(10) == 0 ? " piano" : ""));
            case "label" -> usual -> usual.toBuilder().label(random.nextInt(10) == 0 ? "rare" : usual.label());
            default -> usual -> usual.toBuilder().text(usual.text() + " ,,,");
        };
        WatchedFeed feed = classifier(window);
        History history = feed.post(usual(4100))
                .post(usual(3000).map(change).map(Sentence.Builder::build))
                .finish();
        assertThat(history.alarms()).singleElement().satisfies(alarm -> {
            assertThat(alarm.what()).contains(named);
            assertThat(feed.sentencesAt(alarm)).isBetween(4100L, 5500L);
        });
        assertThat(history.driftScore()).isLessThan(0.7);
        assertThat(history.periods().get(0).drift()).isGreaterThanOrEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            task: causal-lm;tokenizer: {path: @byte-level};batch: {pack: true} | {'text': 'a %s'}
            task: seq2seq;tokenizer: {path: @unigram}                          | {'text': '%s', 'target': 'a'}
            task: embedding;tokenizer: {path: @wordpiece}                      | {'text': '%s %d', 'target': 'a %2$d'}
            task: preference;tokenizer: {path: @byte-level}                    | {'text': 'a %s', 'chosen': ' b', 'rejected': ' c'}
            task: syntax;mode: inference;vocabularies: {words: w, shapes: w}   | {'words': ['%s']}
            task: translation;vocabularies: {source: w, target: w, features: [w]} | {'text': 'a￨a %s￨a', 'target': 'a'}
            """)
    void everyKindOfInputIsWatchedAndSpelled(String yaml, String json) {
        Feeds.write(folder, "w", (yaml.contains("syntax") ? "<pad>\n<unk>\n" : "") + "a\nboat\nriver\n");
        History history = new WatchedFeed(Pipeline.load(Feeds.config(folder, yaml.replace(';', '\n'))))
                .post(IntStream.range(0, 500)
                        .mapToObj(place -> Feeds.sentence(json.formatted(place < 250 ? "boat" : "river", place))))
                .finish();
        assertThat(history.alarms().get(0).what()).containsPattern("'.?river' \\(0% to 100%\\)");
    }

    @Test
    void anAlarmDescribesOnlyTheSentencesSinceTheShift() {
        History history = classifier(500).post(usual(5625)).post(pianos(125)).finish();
        assertThat(history.alarms())
                .singleElement()
                .extracting(Alarm::what)
                .asString()
                .contains("'piano' (0% to 100%)");
    }

    @Test
    void likeSentencesAndAFewRepeatsRaiseNone() {
        History history = classifier(20_000)
                .post(usual(30_000))
                .post(pianos(25))
                .post(usual(10_000))
                .finish();
        assertThat(history.alarms()).isEmpty();
        assertThat(history.total().sentences()).isEqualTo(40_025);
    }

    @ParameterizedTest
    @CsvSource({"first,1", "another,0"})
    void whatWasUsualOutlastsARestartWithTheSameTokenizer(String fingerprint, int alarms) {
        WatchedFeed feed = classifier(500).post(usual(2000));
        feed.restart(fingerprint, 1);
        assertThat(feed.post(pianos(1000)).finish().alarmCount()).isEqualTo(alarms);
    }

    @Test
    void windowsThatWereOpenDuringOneShiftRaiseOneAlarm() {
        WatchedFeed feed = classifier(2000);
        feed.restart("first", 3);
        feed.post(usual(6000));
        IntStream.range(0, 3).forEach(window -> feed.post(usual(1000)).post(pianos(1000)));
        assertThat(feed.post(pianos(6000)).finish().alarmCount()).isEqualTo(1);
    }

    @Test
    void countsKeepFreshDrawnPooledAndRejectedSentencesApart() {
        Counts total = feed("""
                        task: classification
                        labels: [a, b]
                        mix: {general: {share: 50%}}
                        """)
                .post(Stream.of(
                                "{'text': 'boat boat boat boat boat', 'label': 'b', 'source': 'general'}",
                                "{'text': 'boat', 'label': 'c', 'source': 'general'}",
                                "{'text': 'boat', 'label': 'a', 'source': 'mail'}",
                                "{'text': 'boat boat boat boat boat boat boat boat boat', 'label': 'a'}",
                                "{'label': 'a'}")
                        .map(Feeds::sentence))
                .finish()
                .total();
        assertThat(total)
                .isEqualTo(new Counts(
                        1,
                        2,
                        1,
                        1,
                        0,
                        21,
                        12,
                        Map.of("unknown-label", 1L, "missing-field", 1L),
                        Map.of("mail", 1L, Counts.NO_SOURCE, 1L),
                        Map.of("mail", 3L, Counts.NO_SOURCE, 11L, "general", 7L),
                        Map.of("general", 7L),
                        Map.of("a", 2L),
                        Map.of(3, 1L, 10, 1L)));
    }

    @Test
    void aSplitSentenceCountsOnceAndAllItsTagsCount() {
        Counts total = feed("task: tagging\nlabels: [x, y]\nmax-length: 4\noverflow: split")
                .post(Stream.of(Feeds.sentence("{'words': ['boat', 'door', 'room'], 'tags': ['x', 'y', 'y']}")))
                .finish()
                .total();
        assertThat(total.sentences()).isEqualTo(1);
        assertThat(total.labels()).isEqualTo(Map.of("x", 1L, "y", 2L));
        assertThat(total.lengths()).isEqualTo(Map.of(4, 1L, 3, 1L));
    }

    @Test
    void endlessSourcesTakeBoundedRoomAndStillAddUp() {
        Counts total = classifier(100)
                .post(usual(1000)
                        .map(each -> each.toBuilder()
                                .source(random.nextLong() + "x".repeat(500))
                                .build()))
                .finish()
                .total();
        assertThat(total.sources())
                .hasSize(201)
                .allSatisfy((name, count) -> assertThat(name).hasSizeLessThan(110));
        assertThat(total.sources().values().stream().mapToLong(Long::longValue).sum())
                .isEqualTo(1000);
    }

    private WatchedFeed classifier(int window) {
        return feed("task: classification\nlabels: [a, b, rare]\nbatch: {max-sentences: 100}\nwindow: {sentences: "
                + window + "}");
    }

    private WatchedFeed feed(String yaml) {
        return new WatchedFeed(Pipeline.load(Feeds.config(folder, "tokenizer: {path: @wordpiece}\n" + yaml)));
    }

    /** A sentence keeps to a few neighbouring words, so that its tokens depend on one another. */
    private Stream<Sentence> usual(int count) {
        return Stream.generate(() -> {
                    int topic = random.nextInt(WORDS.size() - 5);
                    return Sentence.builder()
                            .text(random.ints(1 + random.nextInt(10), topic, topic + 6)
                                    .mapToObj(WORDS::get)
                                    .collect(Collectors.joining(" ")))
                            .label(topic < 6 ? "a" : "b")
                            .build();
                })
                .limit(count);
    }

    private Stream<Sentence> pianos(int count) {
        return usual(count)
                .map(each -> each.toBuilder().text("piano " + each.text()).build());
    }
}
