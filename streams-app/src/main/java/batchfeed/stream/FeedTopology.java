package batchfeed.stream;

import batchfeed.config.Topics;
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

/** Wires the topology. Its stores and internal topic are named by hand; renaming one would lose users' state. */
final class FeedTopology {
    /** The sinks' keys only pick a partition, and are not written. */
    @SuppressWarnings("NullAway") // Kafka's serializers give null for no key.
    private static final Serde<Integer> UNWRITTEN_KEY = Serdes.serdeFrom((topic, key) -> null, (topic, bytes) -> null);

    private FeedTopology() {}

    static Topology build(FeedParts parts) {
        Topics topics = parts.pipeline().config().topics();
        StreamsBuilder builder = new StreamsBuilder();
        for (String name : List.of(WindowStore.NAME, Sequencer.STORE)) {
            builder.addStateStore(Stores.keyValueStoreBuilder(
                            Stores.inMemoryKeyValueStore(name), Serdes.Integer(), Serdes.ByteArray())
                    .withCachingEnabled());
        }
        // A producer's timestamp must decide nothing: one from next year would be refused by the changelog.
        KStream<Integer, Emitted> emitted = builder.stream(
                        topics.sentences(),
                        Consumed.with(Serdes.ByteArray(), Serdes.ByteArray())
                                .withTimestampExtractor(new WallclockTimestampExtractor())
                                .withName("sentences"))
                .process(
                        () -> new WindowProcessor<byte[], byte[]>(
                                parts,
                                (window, record) -> window.accept(Bundle.in(record.headers()), record.timestamp())),
                        Named.as("windows"),
                        WindowStore.NAME);
        emitted.filter((partition, value) -> value.kind() == Emitted.Kind.REJECTED, Named.as("only-rejected"))
                .mapValues(Emitted::body, Named.as("rejected-bytes"))
                .to(
                        topics.rejected(),
                        Produced.with(UNWRITTEN_KEY, Serdes.ByteArray()).withName("rejected"));
        KStream<Integer, Emitted> unnumbered =
                emitted.filter((partition, value) -> value.kind() != Emitted.Kind.REJECTED, Named.as("only-accepted"));
        if (parts.sentencePartitions() > 1) {
            unnumbered = unnumbered.repartition(Repartitioned.with(Serdes.Integer(), Emitted.serde())
                    .withName("unnumbered")
                    .withNumberOfPartitions(1));
        }
        unnumbered
                .process(() -> new Sequencer(parts), Named.as("sequencer"), Sequencer.STORE)
                .to(
                        topics.batches(),
                        Produced.with(UNWRITTEN_KEY, Serdes.ByteArray())
                                .withStreamPartitioner(new ByKey())
                                .withName("batches"));
        return builder.build();
    }

    private static final class ByKey implements StreamPartitioner<Integer, byte[]> {
        @Override
        @SuppressWarnings("removal") // It is still the interface's one abstract method.
        public Optional<Set<Integer>> partitions(String topic, Integer partition, byte[] value, int count) {
            return Optional.of(Set.of(partition));
        }
    }
}
