package batchfeed.stream;

import batchfeed.admin.TopicPolicy;
import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.ForwardingAdmin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.KafkaClientSupplier;

/**
 * The clients that Kafka Streams runs on: a consumer that hands it sentences in {@link Bundle}s, a {@link FeedProducer},
 * and an admin that makes the internal topics within the cluster's {@link TopicPolicy}.
 */
final class StreamsClients implements KafkaClientSupplier {
    private final Topics topics;
    private final FeedLogs logs;
    private final List<String> sentences;
    private final String clientIdPrefix;

    StreamsClients(Cluster cluster, Topics topics) {
        this.topics = topics;
        logs = new FeedLogs(cluster, topics);
        // The user's goes before Streams' own, in which DeadCopies finds the process.
        String clientId = cluster.settings().configured().get("client.id");
        sentences = topics.posted();
        clientIdPrefix = clientId == null ? "" : clientId + "-";
    }

    @Override
    public Producer<byte[], byte[]> getProducer(Map<String, Object> settings) {
        return new FeedProducer(named(settings), topics, logs);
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
        return new ForwardingAdmin(named(settings)) {
            @Override
            public CreateTopicsResult createTopics(Collection<NewTopic> wanted, CreateTopicsOptions options) {
                return super.createTopics(
                        options.shouldValidateOnly() ? wanted : TopicPolicy.fit(this, wanted), options);
            }
        };
    }

    private Map<String, Object> named(Map<String, Object> settings) {
        Map<String, Object> named = new HashMap<>(settings);
        named.computeIfPresent("client.id", (key, own) -> clientIdPrefix + own);
        return named;
    }
}
