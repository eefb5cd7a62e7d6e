package batchfeed.stream;

import batchfeed.config.Topics;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The clients that Kafka Streams runs on: a consumer that hands it sentences in {@link Bundle}s, and a producer whose
 * every commit proves that it still owns its partitions.
 *
 * <p>The broker checks a transaction against the group only when it commits offsets. A copy that inherits an open
 * window and closes it on time has consumed nothing, so it has none; if it was paused meanwhile, it would commit the
 * window again after its successor. So such a commit gets an offset that nobody reads.
 */
final class StreamsClients implements KafkaClientSupplier {
    private final Map<TopicPartition, OffsetAndMetadata> tokenOffset;
    private final List<String> sentences;
    private final String clientIdPrefix;

    /** @param clientId the user's; it goes before Streams' own, in which {@link DeadCopies} finds the process */
    StreamsClients(Topics topics, @Nullable Object clientId) {
        tokenOffset = Map.of(new TopicPartition(topics.meta(), 0), new OffsetAndMetadata(0));
        sentences = topics.posted();
        clientIdPrefix = clientId == null ? "" : clientId + "-";
    }

    @Override
    public Producer<byte[], byte[]> getProducer(Map<String, Object> settings) {
        return new KafkaProducer<>(named(settings), new ByteArraySerializer(), new ByteArraySerializer()) {
            @Override
            public void sendOffsetsToTransaction(
                    Map<TopicPartition, OffsetAndMetadata> offsets, ConsumerGroupMetadata group) {
                super.sendOffsetsToTransaction(offsets.isEmpty() ? tokenOffset : offsets, group);
            }
        };
    }

    @Override
    public Consumer<byte[], byte[]> getConsumer(Map<String, Object> settings) {
        return new KafkaConsumer<>(named(settings), new ByteArrayDeserializer(), new ByteArrayDeserializer()) {
            @Override
            public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
                return Bundle.pack(super.poll(timeout), sentences);
            }
        };
    }

    @Override
    public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> settings) {
        return getConsumer(settings);
    }

    @Override
    public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> settings) {
        return getConsumer(settings);
    }

    @Override
    public Admin getAdmin(Map<String, Object> settings) {
        return Admin.create(named(settings));
    }

    private Map<String, Object> named(Map<String, Object> settings) {
        Map<String, Object> named = new HashMap<>(settings);
        named.computeIfPresent("client.id", (key, own) -> clientIdPrefix + own);
        return named;
    }
}
