package batchfeed.batching;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.intake.Intake;
import batchfeed.protocol.Item;
import batchfeed.record.Body;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.store.MemoryStore;
import batchfeed.store.Store;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Stores that are too large to be cleared of forgotten sentences in one go. */
class SweepTest {
    private static final int COUNT = 9000;
    private static final Forgotten TWO_THIRDS = new Forgotten.Builder()
            .run(new Forgotten.Log(null, 0), 0, COUNT / 3)
            .names(
                    Map.of(new Forgotten.Log(null, 0), (long) COUNT),
                    IntStream.range(COUNT / 6, COUNT / 2)
                            .mapToObj(half -> Forgotten.digest("s" + 2 * half))
                            .toList(),
                    List.of())
            .build(7);

    private final Store store = new MemoryStore();
    private Pipeline pipeline;

    @BeforeEach
    void load(@TempDir Path folder) {
        pipeline = Pipeline.load(Feeds.config(
                folder,
                "task: classification\nlabels: [a]\ntokenizer: {path: @wordpiece}\njoin: {}\nmix: {general: 10%}"));
    }

    private static Stream<Item> posted(Sentence sentence) {
        return IntStream.range(0, COUNT)
                .mapToObj(offset -> new Item.Posted(
                        new Origin(null, 0, offset),
                        Body.of(sentence.toBuilder().id("s" + offset).build()),
                        null));
    }

    @Test
    void aPoolShrinksInStepsAlsoAcrossARestartAndIsNotSweptTwice() {
        Feeds sink = new Feeds();
        Window filled = pipeline.window(0, 1, "", store);
        posted(Feeds.sentence("{'text': 'a', 'label': 'a', 'source': 'general'}"))
                .forEach(item -> filled.accept(item, sink));
        filled.save(sink);

        for (int steps : List.of(1, 2, 0)) {
            Window window = pipeline.window(0, 1, "", store);
            window.forget(TWO_THIRDS);
            assertThat(window.sweepSome()).isEqualTo(steps > 0);
            assertThat(steps == 2 && window.sweepSome()).isFalse();
            window.save(sink);
            assertThat(window.shares().get(0).size()).isEqualTo(steps == 1 ? COUNT - 2048 : COUNT / 3);
        }
    }

    @Test
    void theJoinStopsCountingThemAsWaiting() {
        Intake intake = pipeline.intake(store, new long[1], item -> {});
        posted(Feeds.text("a")).forEach(item -> intake.accept(item, 0));
        intake.forget(TWO_THIRDS);
        intake.sweepSome();
        assertThat(intake.waiting()).isStrictlyBetween(COUNT / 3L, (long) COUNT);
        while (intake.isSweeping()) {
            intake.sweepSome();
        }
        assertThat(intake.waiting()).isEqualTo(COUNT / 3);
    }
}
