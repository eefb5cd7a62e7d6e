package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.read.FeedReader;
import batchfeed.record.Batch;
import batchfeed.record.Rejected;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;

/** A feed's config in a folder of its own, with the commands and clients that work on it. */
final class TestFeed {
    static final Path TOKENIZER =
            Workspace.ROOT.resolve("streams-app/src/main/resources/batchfeed/demo/tokenizer.json");

    /** The keys of a feed that takes any text and closes its windows soon. */
    static final String PLAIN = """
            task: classification
            mode: inference
            window: {max-wait: 500ms}
            """;

    private final String name;
    private final Endpoints endpoints;
    private final Path file;

    /** A feed on the shared stack. {@code keys} is its YAML without {@code name} and {@code tokenizer}. */
    TestFeed(String name, String keys) {
        this(name, keys, Endpoints.shared());
    }

    TestFeed(String name, String keys, Endpoints endpoints) {
        this.name = name;
        this.endpoints = endpoints;
        file = Workspace.folder("feeds/" + name).resolve("feed.yaml");
        configure(keys);
    }

    void configure(String keys) {
        String tokenizer =
                keys.contains("vocabularies:") ? "" : "tokenizer: {type: huggingface, path: '" + TOKENIZER + "'}\n";
        Workspace.write(file, "name: " + name + "\n" + tokenizer + keys);
    }

    Path file() {
        return file;
    }

    /** Writes a file beside the config. */
    Path write(String fileName, String text) {
        return Workspace.write(file.resolveSibling(fileName), text);
    }

    FeedConfig config() {
        return FeedConfig.load(file);
    }

    Cluster cluster() {
        return new Cluster(endpoints.bootstrap(), endpoints.registry(), config());
    }

    /** Starts a command with this feed's config and addresses. */
    Child command(Object... arguments) {
        return command(Map.of(), arguments);
    }

    Child command(Map<String, String> environment, Object... arguments) {
        List<Object> all = new ArrayList<>(Arrays.asList(arguments));
        all.addAll(List.of("--config", file, "--bootstrap", endpoints.bootstrap(), "--registry", endpoints.registry()));
        return Batchfeed.start(environment, all);
    }

    /** A copy of the feed that is ready. */
    Child run() {
        return command("run").awaitReady();
    }

    /** The batches up to the feed's {@code end}-th end, from 1, waiting for it. */
    List<Batch> batchesUntilEnd(int end) {
        return batchesUntil((item, batches) -> item instanceof FeedReader.EndItem reached && reached.count() == end);
    }

    /** The first batches, waiting until they hold this many sentences. */
    List<Batch> batchesHolding(int sentences) {
        return batchesUntil(
                (item, batches) -> batches.stream().mapToInt(Batch::sentences).sum() >= sentences);
    }

    List<Batch> batchesSoFar() {
        List<Batch> batches = new ArrayList<>();
        try (FeedReader reader = FeedReader.batches(cluster(), config(), FeedReader.Until.IDLE, notice -> {})) {
            reader.forEach(item -> collect(item, batches));
        }
        return batches;
    }

    List<Rejected> rejectedSoFar() {
        List<Rejected> rejected = new ArrayList<>();
        try (FeedReader reader = FeedReader.rejected(cluster(), config(), FeedReader.Until.IDLE, notice -> {})) {
            reader.forEach(item -> rejected.add(((FeedReader.RejectedItem) item).rejected()));
        }
        return rejected;
    }

    static List<String> ids(List<Batch> batches) {
        return batches.stream().flatMap(batch -> batch.ids().stream()).toList();
    }

    private List<Batch> batchesUntil(BiPredicate<FeedReader.Item, List<Batch>> enough) {
        List<Batch> batches = new ArrayList<>();
        try (FeedReader reader = FeedReader.batches(cluster(), config(), FeedReader.Until.FOREVER, notice -> {})) {
            FeedReader.Item item;
            do {
                item = reader.next(Child.PATIENCE);
                assertThat(item)
                        .as("what follows batch %d of %s", batches.size() - 1, name)
                        .isNotNull();
                collect(item, batches);
            } while (!enough.test(item, batches));
        }
        return batches;
    }

    private static void collect(FeedReader.Item item, List<Batch> batches) {
        if (item instanceof FeedReader.BatchItem batch) {
            batches.add(batch.numbered().batch());
        }
    }
}
