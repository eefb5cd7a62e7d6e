package batchfeed.batching;

import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.intake.Holdout;
import batchfeed.intake.Intake;
import batchfeed.plan.Planner;
import batchfeed.primitive.Digest;
import batchfeed.protocol.Item;
import batchfeed.store.Store;
import batchfeed.task.Task;
import batchfeed.tensor.Backend;
import batchfeed.tensor.Collator;
import batchfeed.transform.Transforms;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Everything that a feed loads once: its task, transforms, planner and ND4J. Safe on many threads. */
public final class Pipeline {
    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);

    private final FeedConfig config;
    private final Task task;
    private final Planner planner;
    private final Encoder encoder;
    private final Holdout holdout;
    private final CompletableFuture<Backend.Choice> backend;
    private final AtomicBoolean warnedOfBytes = new AtomicBoolean();

    private Pipeline(FeedConfig config) {
        this.config = config;
        // ND4J takes as long to load as all the rest, so it loads alongside.
        this.backend = CompletableFuture.supplyAsync(
                () -> Backend.start(config.backend()), job -> new Thread(job, "nd4j-start").start());
        Transforms transforms = Transforms.load(config, config.mode() == FeedConfig.Mode.TRAIN);
        this.task = Task.load(config);
        this.holdout = new Holdout(config);
        this.planner = Planner.of(config, task.layout());
        this.encoder = new Encoder(config, transforms, task, planner);
    }

    /** @throws UsageError if the config or a file that it names is wrong */
    public static Pipeline load(FeedConfig config) {
        return new Pipeline(config);
    }

    public FeedConfig config() {
        return config;
    }

    public Task task() {
        return task;
    }

    /** Waits until ND4J has loaded. */
    public Backend.Choice backend() {
        return backend.join();
    }

    /** The digest of the tokenizer, vocabularies and labels as they are now. */
    public String fingerprint() {
        return new Digest().add(task.encoding()).add(task.labels()).hex();
    }

    /** @param ends each sentence partition's end markers so far, for a store that is new */
    public Intake intake(Store store, long[] ends, Consumer<Item> out) {
        return new Intake(config, holdout, store, ends, out);
    }

    /** An empty window, one of {@code partitions}, whose batches will carry this fingerprint. */
    public Window window(int partition, int partitions, String fingerprint, Store pools) {
        Collator collator = new Collator(task.layout(), config.batch(), fingerprint, task.labelList());
        return new Window(
                config,
                partition,
                encoder,
                new Mixer(config, partition, partitions, encoder, holdout, pools),
                planner,
                group -> {
                    if (group.end() == Planner.End.BYTES && !warnedOfBytes.getAndSet(true)) {
                        LOG.warn(
                                "batch.max-bytes ({}) keeps some batches smaller than their other budgets allow; raise it, or ask for smaller tensors",
                                Wording.number(config.batch().maxBytes()));
                    }
                    backend();
                    return collator.collate(group.rows());
                });
    }
}
