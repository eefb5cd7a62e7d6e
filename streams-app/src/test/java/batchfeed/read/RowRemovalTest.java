package batchfeed.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import batchfeed.Feeds;
import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.config.TaskKind;
import batchfeed.meta.RowLayout;
import batchfeed.record.Batch;
import batchfeed.record.BatchAvro;
import batchfeed.record.Body;
import batchfeed.record.Entry;
import batchfeed.record.Field;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.task.Example;
import batchfeed.task.Layout;
import batchfeed.task.Row;
import batchfeed.task.Task;
import batchfeed.tensor.Collator;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Taking rows out of a batch gives what collating the other rows gives. */
class RowRemovalTest {
    private static final String PIECES = "tokenizer: {path: @wordpiece}\n";
    private static final String BYTES = "tokenizer: {path: @byte-level}\n";
    private static final String CLASSES = "task: classification\n" + PIECES;
    private static final String TAGGING = "task: tagging\nlabels: [a, b]\n" + PIECES;
    private static final String CAUSAL = "task: causal-lm\ntokenizer: {path: @byte-level}\n";
    private static final String TRANSLATION =
            "task: translation\nvocabularies: {source: words.txt, target: words.txt}\n";

    /** ALL stands for every tensor that the task offers. */
    private static final List<String> WITH_ALL_TENSORS = List.of(
            CLASSES + "labels: [a, b]\ncolumns: [weight]\nALL",
            CLASSES + "labels: [a, b]\nproblem: multi-label\nALL",
            CLASSES + "problem: regression\nbatch: {padding-side: left, pad-to-multiple-of: 4}\nALL",
            TAGGING + "ALL",
            "task: syntax\nvocabularies: {words: items.txt, shapes: items.txt, relations: items.txt}\nALL",
            TRANSLATION + "ALL",
            "task: seq2seq\ntokenizer: {path: @unigram}\nbatch: {pad-to-multiple-of: 2}\nALL",
            CAUSAL + "ALL",
            CAUSAL + "mode: inference\nALL",
            CAUSAL + "columns: [weight]\nbatch: {pack: true, max-tokens: 512}\nALL",
            "task: masked-lm\n" + PIECES + "batch: {trailing-axis: true}\nALL",
            "task: preference\n" + BYTES + "columns: [weight]\nALL",
            "task: feedback\n" + BYTES + "batch: {pad-to-multiple-of: 2}\nALL",
            "task: embedding\n" + PIECES + "batch: {padding-side: left}");

    @SuppressWarnings("UnusedVariable") // JUnit reads it.
    private static final List<String> WITH_OTHER_SETTINGS = List.of(
            CLASSES + "labels: [a, b]\nmode: inference",
            TAGGING + "batch: {padding-side: left, pad-to-multiple-of: 8, trailing-axis: true}\nALL",
            TAGGING + "tensors: [input_ids, attention_mask, word_index, word_labels]",
            TAGGING + "tensors: [attention_mask, word_labels, mean_pooling]",
            TAGGING + "tensors: [attention_mask, word_labels, first_pooling]",
            TAGGING + "max-length: 12\noverflow: split",
            TRANSLATION + "objective: lm\ntensors: [src, srclen, tgt]",
            TRANSLATION + "batch: {pad-to-multiple-of: 4}\ntensors: [src, src_map, tgt]",
            CAUSAL + "batch: {padding-side: left}",
            "task: feedback\n" + BYTES + "batch: {trailing-axis: true}",
            "task: feedback\n" + BYTES + "tensors: [input_ids, attention_mask, label]",
            "task: embedding\n" + PIECES + "max-negatives: 0\nbatch: {pad-to-multiple-of: 4}",
            CAUSAL + "batch: {pack: true, max-tokens: 512, trailing-axis: true}\nALL");

    private static final Path PYTHONS_CASES = Path.of("../python-client/tests/removal_cases.jsonl");
    private static final List<String> WORDS = List.of("the", "fox", "a", "unbelievably", "runs");

    @TempDir
    static Path folder;

    @BeforeAll
    static void writeLists() {
        Feeds.write(folder, "words.txt", "<unk>\n<blank>\n<s>\n</s>\nthe\nfox\na\n");
        Feeds.write(folder, "items.txt", "<unk>\n<pad>\nthe\nfox\na\nb\n");
    }

    @ParameterizedTest
    @FieldSource({"WITH_ALL_TENSORS", "WITH_OTHER_SETTINGS"})
    void whatIsLeftEqualsTheOtherRowsCollated(String yaml) {
        Rows feed = new Rows(yaml);
        Random random = new Random(1);
        for (int round = 0; round < 25; round++) {
            List<Row> rows = feed.draw(random.nextInt(2, 7), random);
            int[] gone = random.ints(3, 0, 6).toArray();
            List<Row> kept = rows.stream()
                    .filter(row -> IntStream.of(gone).noneMatch(offset -> offset == row.offset()))
                    .toList();
            assertThat(RowRemoval.without(offsets(gone), feed.collate(rows), feed.layout)
                            .map(RowRemovalTest::json))
                    .isEqualTo(Optional.of(kept)
                            .filter(some -> !some.isEmpty())
                            .map(feed::collate)
                            .map(RowRemovalTest::json));
        }
    }

    @Test
    void everyTaskIsTried() {
        assertThat(TaskKind.values())
                .allMatch(task -> WITH_ALL_TENSORS.stream().anyMatch(yaml -> yaml.startsWith("task: " + task + "\n")));
    }

    /** The longest of four rows goes, and another. With -Dupdate=true this writes the file. */
    @Test
    void pythonsCasesAreWhatCollatingGives() throws IOException {
        ObjectMapper json = new ObjectMapper();
        List<String> lines = new ArrayList<>();
        for (String yaml : WITH_ALL_TENSORS) {
            Rows feed = new Rows(yaml);
            List<Row> rows = feed.draw(4, new Random(5));
            List<Row> kept = new ArrayList<>(rows);
            kept.remove(Collections.max(
                    kept, Comparator.comparingInt(row -> row.example().length())));
            kept.remove(1);
            lines.add(json.createObjectNode()
                    .put("task", feed.config.task() + (feed.config.batch().pack() ? ", packed" : ""))
                    .putPOJO("layout", json.readTree(feed.layout.toJson()))
                    .put("whole", BatchAvro.encodeUnnumbered(feed.collate(rows)))
                    .put("rest", BatchAvro.encodeUnnumbered(feed.collate(kept)))
                    .toString());
        }
        if (Boolean.getBoolean("update")) {
            Files.write(PYTHONS_CASES, lines);
        }
        assertThat(Files.readAllLines(PYTHONS_CASES))
                .as("run with -Dupdate=true to renew it")
                .isEqualTo(lines);
    }

    @Test
    void aTensorThatTheLayoutLacksIsRefusedOnlyWhenRowsMustGo() {
        Rows feed = new Rows(TAGGING);
        Batch batch = feed.collate(feed.draw(3, new Random(1)));
        RowLayout ofAnotherTask = RowLayout.of(Feeds.config(folder, TRANSLATION));
        assertThat(RowRemoval.without(offsets(7), batch, ofAnotherTask)).containsSame(batch);
        assertThatThrownBy(() -> RowRemoval.without(offsets(1), batch, ofAnotherTask))
                .hasMessageContaining("cannot take forgotten rows out of the tensor 'input_ids'");
    }

    private static Forgotten offsets(int... offsets) {
        Forgotten.Builder all = new Forgotten.Builder();
        IntStream.of(offsets).forEach(offset -> all.run(new Forgotten.Log(null, 0), offset, offset + 1L));
        return all.build(1);
    }

    private static String json(Batch batch) {
        return new ObjectMapper().valueToTree(batch).toString();
    }

    private static final class Rows {
        final FeedConfig config;
        final RowLayout layout;
        final Task task;

        Rows(String yaml) {
            config = Feeds.config(folder, yaml.contains("ALL") ? yaml.replace("ALL", offered(yaml)) : yaml);
            layout = RowLayout.of(config);
            Pipeline pipeline = Pipeline.load(config);
            pipeline.backend();
            task = pipeline.task();
        }

        /** The refusal of an unknown tensor lists them. */
        private static String offered(String yaml) {
            FeedConfig wrong = Feeds.config(folder, yaml.replace("ALL", "tensors: [none]"));
            String refusal = catchThrowable(() -> Task.load(wrong)).getMessage();
            return "tensors: [" + StringUtils.substringAfter(refusal, "choose from ") + "]";
        }

        List<Row> draw(int sentences, Random random) {
            List<Row> rows = new ArrayList<>();
            for (int offset = 0; offset < sentences; offset++) {
                Sentence plain = sentence(offset, random);
                Sentence sentence = config.rules().hasSides() ? withSides(plain, random) : plain;
                Task.Reader reader = task.reader();
                Task.Draft draft = reader.read(sentence, random);
                reader.finish();
                List<Example> examples = draft.examples();
                Layout.carry(config.columns(), sentence, examples);
                Entry entry = new Entry(Entry.Kind.FRESH, new Origin(null, 0, offset), Body.of(sentence), 0, offset);
                for (int part = 0; part < examples.size(); part++) {
                    rows.add(new Row(examples.get(part), entry, sentence.id(), "s", part, examples.size()));
                }
            }
            return rows;
        }

        Batch collate(List<Row> rows) {
            return new Collator(task.layout(), config.batch(), "first", task.labelList()).collate(rows);
        }

        /** With what the tasks that have sides need, and no text twice. */
        private static Sentence withSides(Sentence sentence, Random random) {
            return sentence.toBuilder()
                    .target(" to " + sentence.target())
                    .label(String.valueOf(random.nextBoolean()))
                    .set(Field.CHOSEN, " " + sentence.target())
                    .set(Field.REJECTED, " " + String.join(" ", words(random)))
                    .set(Field.NEGATIVES, List.of("not " + String.join(" ", words(random))))
                    .build();
        }

        private static Sentence sentence(int offset, Random random) {
            List<String> words = words(random);
            List<String> target = words(random);
            List<String> tags =
                    words.stream().map(word -> random.nextBoolean() ? "a" : "b").toList();
            return Sentence.builder()
                    .id("s" + offset)
                    .text(String.join(" ", words))
                    .words(words)
                    .target(String.join(" ", target))
                    .alignment("0-0 " + (words.size() - 1) + "-" + (target.size() - 1))
                    .label(tags.get(0))
                    .tags(tags)
                    .relations(tags)
                    .heads(words.stream()
                            .map(word -> random.nextInt(words.size()))
                            .toList())
                    .set(Field.LABELS, List.of(tags.get(0)))
                    .set(Field.SCORE, random.nextDouble())
                    .set(Field.COLUMNS, Map.of("weight", random.nextDouble()))
                    .build();
        }

        private static List<String> words(Random random) {
            return random.ints(random.nextInt(1, 7), 0, WORDS.size())
                    .mapToObj(WORDS::get)
                    .toList();
        }
    }
}
