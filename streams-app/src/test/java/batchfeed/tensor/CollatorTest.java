package batchfeed.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.config.FeedConfig;
import batchfeed.record.Batch;
import batchfeed.record.Dtype;
import batchfeed.record.Entry;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.record.Tensor;
import batchfeed.task.Axis;
import batchfeed.task.Column;
import batchfeed.task.Output;
import batchfeed.task.Row;
import batchfeed.task.Task;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds the ND4J collator to plain loops. {@code -Dbackend=cuda} runs it on a GPU. */
class CollatorTest {
    private static final String BACKEND = System.getProperty("backend", "cpu");

    @TempDir
    Path folder;

    @Test
    void everyTensorEqualsPlainLoops() {
        Random random = new Random(8);
        for (int round = 0; round < 40; round++) {
            int multiple = 1 + random.nextInt(2) * 7;
            FeedConfig config = Feeds.config(
                    folder,
                    "task: tagging\nmode: inference\ntokenizer: {path: @wordpiece}\nbackend: " + BACKEND
                            + "\ntensors: [input_ids, attention_mask, mean_pooling, first_pooling]\nbatch: {pad-to-multiple-of: "
                            + multiple + "}");
            assertThat(Backend.start(config.backend()).backend()).hasToString(BACKEND);
            Task task = Task.load(config);
            List<Row> rows = rows(task, random, round < 5 ? 1 : 1 + random.nextInt(12), 1 + round);
            Batch batch = new Collator(task.layout(), config.batch(), "", task.labelList()).collate(rows);

            int count = rows.size();
            int tokens = config.batch()
                    .roundUp(rows.stream()
                            .mapToInt(row -> row.example().length())
                            .max()
                            .orElseThrow());
            int words = rows.stream()
                    .mapToInt(row -> row.example().extent(Axis.WORDS))
                    .max()
                    .orElseThrow();
            ByteBuffer ids = ByteBuffer.allocate(4 * count * tokens).order(ByteOrder.LITTLE_ENDIAN);
            ByteBuffer mean = ByteBuffer.allocate(4 * count * words * tokens).order(ByteOrder.LITTLE_ENDIAN);
            byte[] mask = new byte[count * tokens];
            byte[] first = new byte[count * tokens * words];
            for (int b = 0; b < count; b++) {
                int[] wordIndex = rows.get(b)
                        .example()
                        .column(task.layout().outputs().stream()
                                .filter(Output.MeanPooling.class::isInstance)
                                .map(Output.MeanPooling.class::cast)
                                .findFirst()
                                .orElseThrow()
                                .wordIndex());
                for (int t = 0; t < wordIndex.length; t++) {
                    int word = wordIndex[t];
                    ids.putInt(4 * (b * tokens + t), rows.get(b).example().column(Column.IDS)[t]);
                    mask[b * tokens + t] = 1;
                    mean.putFloat(
                            4 * ((b * words + word) * tokens + t),
                            1f
                                    / Arrays.stream(wordIndex)
                                            .filter(other -> other == word)
                                            .count());
                    first[(b * tokens + t) * words + word] = (byte) (t == 0 || wordIndex[t - 1] != word ? 1 : 0);
                }
            }
            assertThat(batch.tensors())
                    .usingRecursiveComparison()
                    .withEqualsForType(Arrays::equals, byte[].class)
                    .isEqualTo(List.of(
                            new Tensor("input_ids", Dtype.INT32, new int[] {count, tokens}, ids.array()),
                            new Tensor("attention_mask", Dtype.INT8, new int[] {count, tokens}, mask),
                            new Tensor("mean_pooling", Dtype.FLOAT32, new int[] {count, words, tokens}, mean.array()),
                            new Tensor("first_pooling", Dtype.INT8, new int[] {count, tokens, words}, first)));
            assertThat(batch.padding() + batch.realTokens()).isEqualTo((long) count * tokens);
        }
    }

    @Test
    void masksAreRightForEverySmallShapeOnBothSides() {
        Backend.start(FeedConfig.Backend.valueOf(BACKEND.toUpperCase(Locale.ROOT)));
        for (int rows = 1; rows <= 4; rows++) {
            for (int width = 1; width <= 4; width++) {
                for (int kind = 0; kind < 4; kind++) {
                    boolean left = kind % 2 == 1;
                    boolean marksPadding = kind >= 2;
                    int[] lengths = new Random(kind).ints(rows, 0, width + 1).toArray();
                    byte[] expected = new byte[rows * width];
                    for (int i = 0; i < expected.length; i++) {
                        boolean real = left ? i % width >= width - lengths[i / width] : i % width < lengths[i / width];
                        expected[i] = (byte) (real != marksPadding ? 1 : 0);
                    }
                    assertThat(Masks.of(lengths, width, left, marksPadding)).isEqualTo(expected);
                }
            }
        }
    }

    @Test
    void aTrailingAxisGoesOnEveryMatrixOrOnThoseNamed() {
        String yaml =
                "task: classification\ntokenizer: {path: @wordpiece}\nlabels: [a]\ntensors: [input_ids, attention_mask, labels]\nbackend: "
                        + BACKEND + "\nbatch: {trailing-axis: ";
        Function<String, List<String>> shapes = value ->
                Feeds.run(folder, yaml + value + "}", "{'text': 'a', 'label': 'a'}").batches.get(0).tensors().stream()
                        .map(tensor -> Arrays.toString(tensor.shape()))
                        .toList();
        assertThat(shapes.apply("true")).containsExactly("[1, 3, 1]", "[1, 3, 1]", "[1]");
        assertThat(shapes.apply("[input_ids, labels]")).containsExactly("[1, 3, 1]", "[1, 3]", "[1, 1]");
    }

    private static List<Row> rows(Task task, Random random, int count, int mostWords) {
        Task.Reader reader = task.reader();
        List<Task.Draft> drafts = new ArrayList<>();
        for (int row = 0; row < count; row++) {
            List<String> words = random.ints(1 + random.nextInt(mostWords), 1, 8)
                    .mapToObj("q"::repeat)
                    .toList();
            drafts.add(reader.read(Sentence.builder().words(words).build(), random));
        }
        reader.finish();
        return drafts.stream()
                .map(draft -> new Row(
                        draft.examples().get(0),
                        new Entry(Entry.Kind.FRESH, new Origin(null, 0, 0), null, 0, 0),
                        null,
                        null,
                        0,
                        1))
                .toList();
    }
}
