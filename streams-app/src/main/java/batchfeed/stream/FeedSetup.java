package batchfeed.stream;

import batchfeed.admin.FeedTopics;
import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import batchfeed.record.Schemas;
import batchfeed.registry.RegistryClient;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.jspecify.annotations.Nullable;

/** Makes a feed ready to run: its schemas, its topics, its topology and what that keeps on disk. */
final class FeedSetup implements AutoCloseable {
    /** A full window is held as stored bytes, as sentences and as rows; this much is needed at the least. */
    private static final int HEAP_PER_WINDOW_BYTE = 5;

    private final FeedParts parts;

    /** @param stateRoot where to keep stores on disk; null for {@code state.dir} or the usual place */
    FeedSetup(Pipeline pipeline, Cluster cluster, FeedStats stats, @Nullable Path stateRoot) {
        FeedConfig config = pipeline.config();
        Topics topics = config.topics();
        checkHeap(config, Runtime.getRuntime().maxMemory());
        RegistryClient registry = cluster.registry();
        int batchSchemaId = registry.register(topics.batches() + "-value", Schemas.BATCH);
        int rejectedSchemaId = registry.register(topics.rejected() + "-value", Schemas.REJECTED);
        if (topics.ownsSentences() && config.input() == FeedConfig.Input.AVRO) {
            // Posts use the oldest version that holds a sentence, and may have no right to register it.
            IntStream.rangeClosed(1, Schemas.VERSION)
                    .forEach(version -> registry.register(
                            topics.sentences() + "-value", Schemas.of(version).sentence()));
        }
        LiveLabels labels = LiveLabels.open(pipeline, cluster);
        FeedDescription description = FeedTopics.provision(
                cluster, config, pipeline.task().encoding(), pipeline.task().labels(), pipeline.fingerprint());
        parts = new FeedParts(
                pipeline,
                new PatientInput(config, registry, description.batchesTopicId()),
                labels,
                stats,
                description.fingerprint(),
                description.sentencePartitions(),
                batchSchemaId,
                rejectedSchemaId);
    }

    FeedParts parts() {
        return parts;
    }

    Topology topology() {
        return FeedTopology.build(parts);
    }

    /** With what the topology's stores need. */
    StreamsConfig complete(StreamsConfig settings) {
        return settings;
    }

    /** After Kafka Streams has closed. */
    @Override
    public void close() {}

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
