package batchfeed.stream;

import batchfeed.config.Topics;
import batchfeed.store.MemoryStore;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.processor.WallclockTimestampExtractor;
import org.apache.kafka.streams.state.Stores;
import org.jspecify.annotations.Nullable;

/** Wires the topology. Its stores and internal topic are named by hand; renaming one would lose users' state. */
final class FeedTopology {
    static final String UNNUMBERED = "unnumbered";

    /** The sinks' keys only pick a partition, and are not written. */
    @SuppressWarnings("NullAway") // Kafka's serializers give null for no key.
    private static final Serde<Integer> UNWRITTEN_KEY = Serdes.serdeFrom((topic, key) -> null, (topic, bytes) -> null);

    private FeedTopology() {}

    static String changelog(Topics topics, String store) {
        return topics.applicationId() + "-" + store + "-changelog";
    }

    static String relay(Topics topics, String name) {
        return topics.applicationId() + "-" + name + "-repartition";
    }

    /** @param staging null to hand each sentence partition straight to its window */
    static Topology build(FeedParts parts, @Nullable Staging staging) {
        Topics topics = parts.pipeline().config().topics();
        StreamsBuilder builder = new StreamsBuilder();
        for (String name : List.of(WindowStore.NAME, Sequencer.STORE, Sequencer.HISTORY)) {
            builder.addStateStore(Stores.keyValueStoreBuilder(
                            Stores.inMemoryKeyValueStore(name), Serdes.Integer(), Serdes.ByteArray())
                    .withCachingEnabled());
        }
        // A producer's timestamp must decide nothing: one from next year would be refused by the changelog.
        KStream<byte[], byte[]> posted = builder.stream(
                topics.posted(),
                Consumed.with(Serdes.ByteArray(), Serdes.ByteArray())
                        .withTimestampExtractor(new WallclockTimestampExtractor())
                        .withName("sentences"));
        KStream<Integer, Emitted> emitted =
                staging == null ? straight(posted, parts) : staged(builder, posted, parts, staging);
        emitted.filter((partition, value) -> value.kind() == Emitted.Kind.REJECTED, Named.as("only-rejected"))
                .mapValues(Emitted::body, Named.as("rejected-bytes"))
                .to(
                        topics.rejected(),
                        Produced.with(UNWRITTEN_KEY, Serdes.ByteArray()).withName("rejected"));
        KStream<Integer, Emitted> unnumbered =
                emitted.filter((partition, value) -> value.kind() != Emitted.Kind.REJECTED, Named.as("only-accepted"));
        if (parts.sentencePartitions() > 1) {
            unnumbered = unnumbered.repartition(Repartitioned.with(Serdes.Integer(), Emitted.serde())
                    .withName(UNNUMBERED)
                    .withNumberOfPartitions(1));
        }
        unnumbered
                .process(() -> new Sequencer(parts), Named.as("sequencer"), Sequencer.STORE, Sequencer.HISTORY)
                .to(
                        topics.batches(),
                        Produced.with(UNWRITTEN_KEY, Serdes.ByteArray())
                                .withStreamPartitioner(new ByKey<>())
                                .withName("batches"));
        return builder.build();
    }

    private static KStream<Integer, Emitted> straight(KStream<byte[], byte[]> posted, FeedParts parts) {
        return posted.process(
                () -> new Restarting<byte[], byte[], Emitted, StoredWindow>(
                        context -> new StoredWindow(parts, context, new MemoryStore()),
                        (window, record) -> window.accept(Bundle.in(record.headers()))),
                Named.as("windows"),
                WindowStore.NAME);
    }

    /** Every partition is decoded where it is read, one task runs the stages, and the windows share the tokenizing. */
    private static KStream<Integer, Emitted> staged(
            StreamsBuilder builder, KStream<byte[], byte[]> posted, FeedParts parts, Staging staging) {
        builder.addStateStore(DiskStore.named(StoredIntake.STORE)).addStateStore(DiskStore.named(StoredWindow.POOLS));
        KStream<Integer, Parcel> parcels =
                posted.process(() -> new ReadProcessor(parts.input(), staging), Named.as("read"));
        if (staging.funnelled()) {
            parcels = relayed(parcels, Staging.FUNNEL, 1);
        }
        parcels = parcels.process(
                () -> new Restarting<Integer, Parcel, Parcel, StoredIntake>(
                        context -> new StoredIntake(parts, staging, context),
                        (intake, record) -> intake.accept(record.value())),
                Named.as("stages"),
                StoredIntake.STORE);
        if (parts.sentencePartitions() > 1) {
            parcels = relayed(parcels, "admitted", parts.sentencePartitions());
        }
        return parcels.process(
                () -> new Restarting<Integer, Parcel, Emitted, StoredWindow>(
                        context -> new StoredWindow(
                                parts, context, new DiskStore(context.getStateStore(StoredWindow.POOLS))),
                        (window, record) -> window.accept(record.value())),
                Named.as("windows"),
                WindowStore.NAME,
                StoredWindow.POOLS);
    }

    private static KStream<Integer, Parcel> relayed(KStream<Integer, Parcel> parcels, String name, int partitions) {
        return parcels.repartition(Repartitioned.with(Serdes.Integer(), Parcel.serde())
                .withName(name)
                .withNumberOfPartitions(partitions)
                .withStreamPartitioner(new ByKey<>()));
    }

    private static final class ByKey<V> implements StreamPartitioner<Integer, V> {
        @Override
        @SuppressWarnings("removal") // It is still the interface's one abstract method.
        public Optional<Set<Integer>> partitions(String topic, Integer partition, V value, int count) {
            return Optional.of(Set.of(partition));
        }
    }
}
