package batchfeed.batching;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.protocol.Item;
import batchfeed.record.Batch;
import batchfeed.record.Body;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.record.Tensor;
import batchfeed.store.MemoryStore;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MixerTest {
    private static final String BASE = "task: masked-lm\ntokenizer: {path: @wordpiece}\nbatch: {max-sentences: 4}\n";

    @TempDir
    Path folder;

    private final Random random = new Random(2);

    private List<Sentence> sentences(int count, String source, int longest) {
        return Stream.generate(() -> Sentence.builder()
                        .text("a ".repeat(1 + random.nextInt(longest)))
                        .source(source)
                        .build())
                .limit(count)
                .toList();
    }

    @SafeVarargs
    private Feeds run(String yaml, List<Sentence>... parts) {
        List<Sentence> all = new ArrayList<>();
        for (List<Sentence> part : parts) {
            all.addAll(part);
        }
        return Feeds.run(Pipeline.load(Feeds.config(folder, BASE + yaml)), all);
    }

    private static double share(List<Batch> batches, String source) {
        long drawn = 0;
        for (Batch batch : batches) {
            for (int row = 0; row < batch.rows(); row++) {
                drawn += batch.drawn().get(row) && source.equals(batch.sources().get(row)) ? batch.lengths()[row] : 0;
            }
        }
        return (double) drawn / batches.stream().mapToLong(Batch::realTokens).sum();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sentences: 1", "sentences: 7", "sentences: 200", "max-bytes: 10000"})
    void sharesOfRealTokensHoldOverEveryRunOfWindows(String size) {
        // A run can be off by one drawn sentence, so at a sentence a batch those must be under 1% of it.
        int longest = size.equals("sentences: 1") ? 12 : 25;
        Feeds feed = run(
                "window: {" + size + "}\nmix: {replay: 30%, general: {share: 0.2, keep: 500}}",
                sentences(1000, "general", longest),
                sentences(2400, "live", 12));

        List<Integer> ends = feed.closes.subList(feed.closes.size() / 4, feed.closes.size());
        int runs = 0;
        for (int from : ends) {
            for (int to :
                    ends.stream().filter(end -> end >= from + 100).limit(2).toList()) {
                assertThat(share(feed.batches.subList(from, to), "live")).isBetween(0.29, 0.31);
                assertThat(share(feed.batches.subList(from, to), "general")).isBetween(0.19, 0.21);
                runs++;
            }
        }
        assertThat(runs).isGreaterThan(5);
        assertThat(feed.batches.stream().mapToInt(Batch::sentences).sum()).isEqualTo(2400);
    }

    @Test
    void aSmallPoolGivesEachSentenceOnceAndIsNotOwedTheRest() {
        Feeds feed = run(
                "window: {sentences: 50}\nmix: {general: 50%}",
                sentences(3, "general", 1),
                sentences(50, "live", 1),
                sentences(500, "general", 1),
                sentences(50, "live", 1));

        assertThat(feed.batches.subList(0, feed.closes.get(0)).stream()
                        .flatMapToLong(batch -> Arrays.stream(batch.offsets())))
                .hasSize(53)
                .doesNotHaveDuplicates();
        assertThat(share(feed.batches.subList(feed.closes.get(0), feed.batches.size()), "general"))
                .isEqualTo(0.5);
    }

    @Test
    void aWindowWithoutRoomForItsDrawsSaysSoAndTheNextLeaveMoreAlsoAfterARestart() {
        Pipeline pipeline =
                Pipeline.load(Feeds.config(folder, BASE + "window: {max-bytes: 20000}\nmix: {general: 50%}"));
        MemoryStore pools = new MemoryStore();
        Window window = pipeline.window(0, 1, "", pools);
        Feeds feed = new Feeds();
        Sentence bulky =
                Sentence.builder().text("a" + " ".repeat(400)).source("general").build();
        long position = 0;
        while (feed.closes.isEmpty()) {
            window.accept(
                    new Item.Posted(
                            new Origin(null, 0, position), Body.of(position++ < 300 ? bulky : Feeds.text("a")), null),
                    feed);
        }
        window.save(feed);
        assertThat(share(feed.batches, "general")).isLessThan(0.3);
        assertThat(window.shares()).singleElement().matches(Share::lacksRoom);
        assertThat(window.summary().get(0)).endsWith("1 window had no room for its share: raise window.max-bytes");

        Window restarted = pipeline.window(0, 1, "", pools);
        restarted.restore(window.number(), List.of(), window.shares());
        Feeds later = new Feeds();
        while (later.closes.size() < 3) {
            restarted.accept(new Item.Posted(new Origin(null, 0, position++), Body.of(Feeds.text("a")), null), later);
        }
        assertThat(share(later.batches, "general")).isEqualTo(0.5);
        assertThat(restarted.shares()).noneMatch(Share::fallsShort);
    }

    @Test
    void aPoolThatRunsOutIsNotTakenForAFullWindow() {
        Window window =
                Pipeline.load(Feeds.config(folder, BASE + "mix: {replay: 50%}")).window(0, 1, "", new MemoryStore());
        window.accept(new Item.Posted(new Origin(null, 0, 0), Body.of(Feeds.text("a")), null), new Feeds());
        window.flush(new Feeds());

        assertThat(window.shares()).singleElement().matches(share -> share.fallsShort() && !share.lacksRoom());
    }

    @Test
    void anIdleFeedDrawsNothingAndABadPoolSentenceIsRejectedOnce() {
        Feeds feed = run(
                "mix: {general: 50%}",
                sentences(10, "general", 3),
                List.of(Sentence.builder().source("general").build()));

        assertThat(feed.batches).isEmpty();
        assertThat(feed.codes()).containsExactly("missing-field");
    }

    @Test
    void aDrawnSentenceIsMaskedAfresh() {
        Feeds feed = run(
                "window: {sentences: 1}\nmix: {general: 90%}",
                List.of(Sentence.builder()
                        .text("a ".repeat(40))
                        .source("general")
                        .build()),
                sentences(20, "live", 30));

        assertThat(feed.batches.stream()
                        .filter(batch -> batch.drawn().contains(true))
                        .map(batch -> {
                            Tensor labels = batch.tensor("labels").orElseThrow();
                            return IntStream.range(42, labels.size())
                                    .mapToLong(labels::integerAt)
                                    .boxed()
                                    .toList();
                        })
                        .distinct())
                .hasSizeGreaterThan(10);
    }

    @Test
    void aSentenceThatWasPooledBeforeItWasHeldOutIsNotDrawn() {
        MemoryStore pools = new MemoryStore();
        Feeds feed = new Feeds();
        Feeds.write(folder, "test.txt", "y");
        long position = 0;
        for (String holdout : List.of("", "holdout: [test.txt]")) {
            Window window = Pipeline.load(Feeds.config(folder, BASE + "mix: {replay: 90%}\n" + holdout))
                    .window(0, 1, "", pools);
            for (String text : holdout.isEmpty() ? List.of("y", "a") : List.of("a")) {
                window.accept(new Item.Posted(new Origin(null, 0, position++), Body.of(Feeds.text(text)), null), feed);
            }
            window.flush(feed);
            window.save(feed);
        }

        assertThat(feed.positions()).containsExactly(List.of(0L, 1L), List.of(2L, 1L));
    }
}
