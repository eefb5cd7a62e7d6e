package batchfeed;

import batchfeed.batching.Pipeline;
import batchfeed.batching.Rehearsal;
import batchfeed.batching.Sink;
import batchfeed.config.FeedConfig;
import batchfeed.record.Batch;
import batchfeed.record.Dtype;
import batchfeed.record.JsonTree;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import batchfeed.record.Tensor;
import batchfeed.task.Layout;
import batchfeed.task.Task;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs a feed's pipeline on sentences written as JSON with single quotes. */
public final class Feeds implements Sink {
    private static final Map<String, String> TOKENIZERS = Map.of(
            "wordpiece", "../examples/tokenizers/wordpiece",
            "byte-level", "../examples/tokenizers/byte-level",
            "unigram", "../examples/tokenizers/unigram");

    public final List<Batch> batches = new ArrayList<>();
    public final List<Rejected> rejects = new ArrayList<>();

    /** How many batches there were when each window had closed. */
    public final List<Integer> closes = new ArrayList<>();

    private Layout layout;

    public static Path tokenizer(String name) {
        return Path.of(TOKENIZERS.getOrDefault(name, "src/test/resources/tokenizers/" + name))
                .toAbsolutePath();
    }

    /** In the YAML, {@code @name} stands for the path of a test tokenizer. */
    public static FeedConfig config(Path folder, String yaml) {
        String text = Pattern.compile("@([\\w.-]+)")
                .matcher(yaml)
                .replaceAll(name ->
                        Matcher.quoteReplacement(tokenizer(name.group(1)).toString()));
        return FeedConfig.load(write(folder, "feed.yaml", "name: test\n" + text));
    }

    public static Path write(Path folder, String name, String text) {
        try {
            return Files.writeString(folder.resolve(name), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Sentence sentence(String json) {
        return sentence(JsonTree.parse(CharBuffer.wrap(json.replace('\'', '"').toCharArray())));
    }

    public static Sentence sentence(JsonNode object) {
        return new SentenceJson(field -> field, field -> true, List.of("weight")).read(object);
    }

    public static Sentence text(String text) {
        return Sentence.builder().text(text).build();
    }

    public static Feeds run(Path folder, String yaml, String... sentences) {
        return run(
                Pipeline.load(config(folder, yaml)),
                Arrays.stream(sentences).map(Feeds::sentence).toList());
    }

    public static Feeds run(Pipeline pipeline, List<Sentence> sentences) {
        Feeds result = new Feeds();
        result.layout = pipeline.task().layout();
        Rehearsal feed = new Rehearsal(pipeline, result);
        sentences.forEach(feed::post);
        feed.finish();
        return result;
    }

    @Override
    public void batch(Batch batch) {
        batches.add(batch);
    }

    @Override
    public void rejected(Rejected rejected) {
        rejects.add(rejected);
    }

    @Override
    public void closed(long nanoseconds) {
        closes.add(batches.size());
    }

    /** A tensor's rows over all batches, by position and part, each as its values joined by spaces. */
    public List<String> values(String name) {
        return rows(name, (place, value) -> String.valueOf(value));
    }

    /** The same with ids spelled out, and a dash for -100. */
    public List<String> spelled(String name) {
        List<IntFunction<String>> spellings = layout.spellings().get(name);
        return rows(
                name,
                (place, value) -> value == Task.IGNORED
                        ? "-"
                        : spellings.get(place % spellings.size()).apply(value));
    }

    public List<String> codes() {
        return rejects.stream().map(Rejected::code).toList();
    }

    public List<List<Long>> positions() {
        return batches.stream()
                .map(batch -> Arrays.stream(batch.offsets()).boxed().toList())
                .toList();
    }

    public int truncated() {
        return batches.stream().mapToInt(Batch::truncated).sum();
    }

    private List<String> rows(String name, BiFunction<Integer, Integer, String> spell) {
        Map<Long, String> rows = new TreeMap<>();
        for (Batch batch : batches) {
            Tensor tensor = batch.tensor(name).orElseThrow();
            int count = tensor.shape().length > 0 && tensor.shape()[0] == batch.rows() ? batch.rows() : 1;
            int width = tensor.size() / count;
            for (int row = 0; row < count; row++) {
                StringJoiner line = new StringJoiner(" ");
                for (int i = row * width; i < (row + 1) * width; i++) {
                    line.add(
                            tensor.dtype() == Dtype.FLOAT32
                                    ? String.valueOf(tensor.floatAt(i))
                                    : spell.apply(i, (int) tensor.integerAt(i)));
                }
                rows.put(batch.offsets()[row] * 1_000_000 + batch.parts()[row], line.toString());
            }
        }
        return List.copyOf(rows.values());
    }
}
