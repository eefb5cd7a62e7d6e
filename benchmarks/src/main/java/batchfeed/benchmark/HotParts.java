package batchfeed.benchmark;

import batchfeed.config.FeedConfig;
import batchfeed.plan.Planner;
import batchfeed.record.Batch;
import batchfeed.record.BatchAvro;
import batchfeed.record.Body;
import batchfeed.record.Entry;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceAvro;
import batchfeed.task.Row;
import batchfeed.task.Task;
import batchfeed.tensor.Backend;
import batchfeed.tensor.Collator;
import batchfeed.text.TextFile;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Each step of closing one window whose words are all cached, in nanoseconds a sentence. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(HotParts.WINDOW)
@Warmup(iterations = 4, time = 1)
@Measurement(iterations = 4, time = 1)
@Fork(1)
@SuppressWarnings("NullAway.Init") // JMH calls setUp first.
public class HotParts {
    static final int WINDOW = 16_384;
    private static final Entry ANY_ENTRY =
            new Entry(Entry.Kind.FRESH, new Origin(null, 0, 0), new Body(1, new byte[0]), 0, 0);

    /** A feed.yaml whose task needs only text. */
    @Param("feed.yaml")
    public String config;

    /** A text file with a sentence a line; it is repeated to fill the window. */
    @Param("corpus.txt")
    public String corpus;

    private Task task;
    private Planner planner;
    private Collator collator;
    private List<byte[]> bodies;
    private List<Sentence> sentences;
    private List<Row> rows;
    private List<Planner.Group> groups;
    private List<Batch> batches;

    @Setup
    public void setUp() {
        FeedConfig feed = FeedConfig.load(Path.of(config));
        Backend.start(feed.backend());
        task = Task.load(feed);
        planner = Planner.of(feed, task.layout());
        collator = new Collator(task.layout(), feed.batch(), "", task.labelList());
        List<String> lines = TextFile.lines(Path.of(corpus)).stream()
                .filter(line -> !line.isBlank())
                .toList();
        bodies = IntStream.range(0, WINDOW)
                .mapToObj(i -> SentenceAvro.encode(
                        Sentence.builder().text(lines.get(i % lines.size())).build()))
                .toList();
        sentences = decode();
        rows = tokenize();
        groups = plan();
        batches = collate();
        if (batches.stream().mapToInt(Batch::rows).sum() != WINDOW) {
            throw new IllegalStateException("the batches do not hold every sentence");
        }
    }

    @Benchmark
    public List<Sentence> decode() {
        return bodies.stream().map(SentenceAvro::decode).toList();
    }

    @Benchmark
    public List<Row> tokenize() {
        Task.Reader reader = task.reader();
        RandomGenerator random = new SplittableRandom(0);
        List<Task.Draft> drafts = sentences.stream()
                .map(sentence -> reader.read(sentence, random))
                .toList();
        reader.finish();
        return drafts.stream()
                .map(draft -> new Row(draft.examples().get(0), ANY_ENTRY, null, null, 0, 1))
                .toList();
    }

    @Benchmark
    public List<Planner.Group> plan() {
        return planner.plan(List.of(), rows);
    }

    @Benchmark
    public List<Batch> collate() {
        return groups.stream().map(group -> collator.collate(group.rows())).toList();
    }

    @Benchmark
    public List<byte[]> serialize() {
        return batches.stream().map(BatchAvro::encodeUnnumbered).toList();
    }
}
