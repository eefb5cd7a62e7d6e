package batchfeed.batching;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.record.BatchAvro;
import batchfeed.record.Body;
import batchfeed.record.Entry;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.store.MemoryStore;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WindowTest {
    private static final String TEXT = "task: masked-lm\ntokenizer: {path: @wordpiece}\n";

    @TempDir
    Path folder;

    private Feeds run(String yaml, int... words) {
        return Feeds.run(
                Pipeline.load(Feeds.config(folder, TEXT + yaml)),
                Arrays.stream(words)
                        .mapToObj(count -> Feeds.text("a ".repeat(count)))
                        .toList());
    }

    @Test
    void rejectedSentencesDoNotCountTowardsAWindow() {
        assertThat(run("window: {sentences: 2}", 1, 0, 0, 1, 1).positions())
                .containsExactly(List.of(0L, 3L), List.of(4L));
    }

    @Test
    void aWindowClosesAtItsBytes() {
        assertThat(run("window: {max-bytes: 1000}", 300, 300, 300).positions())
                .containsExactly(List.of(0L, 1L), List.of(2L));
    }

    @Test
    void carriedRowsOpenTheNextBatchUnsorted() {
        assertThat(run(
                                "window: {sentences: 3, leftover: carry}\nbatch: {max-sentences: 2, shuffle: false}",
                                9,
                                1,
                                2,
                                5,
                                3,
                                4,
                                1)
                        .positions())
                .containsExactly(List.of(1L, 2L), List.of(0L, 4L), List.of(5L, 3L), List.of(6L));
    }

    @Test
    void theOutputIsTheSameOnAnyNumberOfThreads() throws Exception {
        Random random = new Random(7);
        List<Sentence> sentences = Stream.generate(() -> Feeds.text(random.ints(random.nextInt(12), 0, 5000)
                        .mapToObj(word -> Integer.toString(word, 36))
                        .collect(Collectors.joining(" "))))
                .limit(6000)
                .toList();
        List<List<ByteBuffer>> outputs = new ArrayList<>();
        for (int threads : new int[] {1, 7}) {
            Pipeline pipeline =
                    Pipeline.load(Feeds.config(folder, TEXT + "sources: {default: {transforms: [dropout]}}"));
            ForkJoinPool pool = new ForkJoinPool(threads);
            outputs.add(pool.submit(() -> Feeds.run(pipeline, sentences)).get().batches.stream()
                    .map(batch -> ByteBuffer.wrap(BatchAvro.encodeUnnumbered(batch)))
                    .toList());
            pool.shutdown();
        }
        assertThat(outputs.get(0)).isNotEmpty().isEqualTo(outputs.get(1));
    }

    @Test
    void aTokenizersErrorRejectsOnlyItsSentence() throws IOException {
        Feeds.write(
                folder,
                "tokenizer.json",
                Files.readString(Feeds.tokenizer("wordpiece").resolve("tokenizer.json"))
                        .replace("\"unk_token\":\"[UNK]\"", "\"unk_token\":\"absent\""));
        Feeds feed = Feeds.run(
                folder,
                "task: masked-lm\ntokenizer: {path: tokenizer.json}",
                "{'text': 'a'}",
                "{'text': '你'}",
                "{'text': 'y'}");
        assertThat(feed.codes()).containsExactly("tokenizer-failed");
        assertThat(feed.positions()).containsExactly(List.of(0L, 2L));
    }

    @Test
    void aStoredWindowThatIsLargerThanTheConfigsClosesInPieces() {
        Feeds feed = new Feeds();
        Window window = Pipeline.load(Feeds.config(folder, TEXT + "window: {sentences: 2}"))
                .window(0, 1, "", new MemoryStore());

        IntStream.range(0, 5)
                .forEach(offset ->
                        window.add(Entry.Kind.FRESH, new Origin(null, 0, offset), Body.of(Feeds.text("a")), feed));

        assertThat(feed.positions()).containsExactly(List.of(0L, 1L), List.of(2L, 3L));
        assertThat(window.size()).isOne();
    }
}
