package batchfeed.stream;

import static java.util.Objects.requireNonNullElse;

import batchfeed.admin.FeedTopics;
import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.Stages;
import batchfeed.config.Topics;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.FeedDescription;
import batchfeed.meta.FirstDay;
import batchfeed.meta.ForgottenLog;
import batchfeed.meta.LiveShares;
import batchfeed.meta.MetaTopic;
import batchfeed.meta.PostedForms;
import batchfeed.meta.RowLayout;
import batchfeed.meta.TokenizerCopy;
import batchfeed.record.Schemas;
import batchfeed.registry.PostSubject;
import batchfeed.registry.RegistryClient;
import batchfeed.task.PortableTokenizer;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.jspecify.annotations.Nullable;

/** Makes a feed ready to run: its schemas, its topics, its topology and what that keeps on disk. */
final class FeedSetup implements AutoCloseable {
    /** A full window is held as stored bytes, as sentences and as rows; this much is needed at the least. */
    private static final int HEAP_PER_WINDOW_BYTE = 5;

    private final FeedParts parts;
    private final InputTopics inputs;
    private final ForgottenLog forgotten;
    private final KafkaTopicEnds topicEnds;
    private final @Nullable Staging staging;
    private final @Nullable StateFolder folder;

    /** @param stateRoot where to keep stores on disk; null for {@code state.dir} or the usual place */
    FeedSetup(Pipeline pipeline, Cluster cluster, FeedStats stats, @Nullable Path stateRoot) {
        FeedConfig config = pipeline.config();
        Topics topics = config.topics();
        checkHeap(config, Runtime.getRuntime().maxMemory());
        checkInputs(config, cluster);
        RegistryClient registry = cluster.registry();
        int batchSchemaId = registry.register(topics.batches() + "-value", Schemas.BATCH);
        int rejectedSchemaId = registry.register(topics.rejected() + "-value", Schemas.REJECTED);
        Optional<String> postSubject = PostSubject.of(config.name(), Settings.nameOf(config.input()));
        if (topics.ownsSentences() && postSubject.isPresent()) {
            // Posts use the oldest version that holds a sentence, and may have no right to register it.
            IntStream.rangeClosed(1, Schemas.VERSION)
                    .forEach(version -> registry.register(
                            postSubject.get(), Schemas.of(version).sentence()));
        }
        // Before the labels are read, because another instance may meanwhile use a newer one.
        Map<String, Integer> published = LiveLabels.published(cluster, config);
        LiveLabels labels = LiveLabels.open(pipeline, cluster);
        FeedDescription description = FeedTopics.provision(
                cluster, config, pipeline.task().encoding(), pipeline.task().labels(), pipeline.fingerprint());
        pipeline.task().dateBy(() -> FirstDay.of(new MetaTopic(cluster, topics), description.batchesTopicId()));
        labels.checkCovers(published.getOrDefault(description.fingerprint(), 0), topics);
        checkShares(config, new LiveShares(cluster, topics));
        RowLayout.of(config).publish(cluster, topics);
        PostedForms.publish(cluster, config);
        PortableTokenizer.of(pipeline.task())
                .ifPresent(
                        tokenizer -> new TokenizerCopy(cluster, topics).publish(tokenizer.digest(), tokenizer::toJson));
        inputs = InputTopics.adopt(cluster, topics);
        forgotten = new ForgottenLog(cluster, topics);
        parts = new FeedParts(
                pipeline,
                new PatientInput(config, registry, description.batchesTopicId()),
                labels,
                forgotten::recent,
                stats,
                description.fingerprint(),
                description.sentencePartitions(),
                batchSchemaId,
                rejectedSchemaId);
        topicEnds = new KafkaTopicEnds(cluster);
        try {
            forgotten.dropOutdated(inputs.ids());
            staging = Staging.of(config, cluster, description.sentencePartitions(), topicEnds, inputs.ids());
            String named = config.kafka().resolve().get(StreamsConfig.STATE_DIR_CONFIG);
            folder = staging == null
                    ? null
                    : StateFolder.claim(
                            named != null ? Path.of(named) : requireNonNullElse(stateRoot, StateFolder.usualRoot()),
                            config.name(),
                            description.batchesTopicId());
        } catch (RuntimeException e) {
            inputs.close();
            forgotten.close();
            topicEnds.close();
            throw e;
        }
    }

    FeedParts parts() {
        return parts;
    }

    InputTopics inputs() {
        return inputs;
    }

    Topology topology() {
        return FeedTopology.build(parts, staging);
    }

    /** With what the topology's stores need. */
    StreamsConfig complete(StreamsConfig settings) {
        if (folder == null) {
            return settings;
        }
        Map<String, Object> values = settings.originals();
        values.put(StreamsConfig.STATE_DIR_CONFIG, folder.path().toString());
        values.putIfAbsent(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, DiskStore.BoundedMemory.class);
        return new StreamsConfig(values);
    }

    /** After Kafka Streams has closed. */
    @Override
    public void close() {
        inputs.close();
        forgotten.close();
        topicEnds.close();
        if (folder != null) {
            folder.close();
        }
    }

    private static void checkShares(FeedConfig config, LiveShares live) {
        Map<String, Double> configured = config.stages().shares();
        Map<String, Double> asked = configured.isEmpty() ? configured : live.asked(configured);
        if (!Stages.leaveRoom(asked.values())) {
            throw config.settings()
                    .get("mix")
                    .error("with those that 'batchfeed mix' has set, the shares would be "
                            + Wording.printable(asked.toString())
                            + ", which leaves the fresh sentences nothing; lower one");
        }
        live.dropOutdated(configured);
    }

    private static void checkInputs(FeedConfig config, Cluster cluster) {
        for (String input : config.topics().inputs()) {
            try (TopicScan scan = new TopicScan(cluster)) {
                if (scan.partitions(input).isEmpty()) {
                    throw config.settings()
                            .get("inputs")
                            .error("there is no topic " + input + " on " + cluster.bootstrap()
                                    + "; create it, or correct the name");
                }
            }
        }
    }

    static void checkHeap(FeedConfig config, long heapBytes) {
        long needed = (long) HEAP_PER_WINDOW_BYTE * config.window().maxBytes();
        if (needed > heapBytes) {
            throw config.settings()
                    .get("window")
                    .get("max-bytes")
                    .error("a full window needs over " + Wording.number(needed >> 20) + " MiB of heap, and Java has "
                            + Wording.number(heapBytes >> 20) + "; lower it, or raise -Xmx in BATCHFEED_JAVA_OPTS");
        }
    }
}
