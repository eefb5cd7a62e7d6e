package batchfeed.admin;

import static java.util.Objects.requireNonNull;

import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** Creates and adjusts topics, in ways that are safe when another process does the same at the same time. */
final class TopicAdmin implements AutoCloseable {
    static final String MESSAGE_BYTES = "max.message.bytes";
    static final String RETENTION = "retention.ms";
    static final String SEGMENT_BYTES = "segment.bytes";
    static final String SEGMENT_AGE = "segment.ms";

    private static final Duration PROPAGATION = Duration.ofSeconds(30);

    private final Cluster cluster;
    private final Admin admin;

    TopicAdmin(Cluster cluster) {
        this.cluster = cluster;
        admin = cluster.admin();
    }

    Set<String> names() {
        return cluster.await(admin.listTopics().names(), "list the topics");
    }

    Optional<TopicDescription> find(String topic) {
        try {
            return Optional.ofNullable(
                    cluster.await(admin.describeTopics(List.of(topic)).allTopicNames(), "describe " + topic)
                            .get(topic));
        } catch (Failure e) {
            if (e.getCause() instanceof UnknownTopicOrPartitionException) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Waits for a topic that has been created to reach the broker that we ask. */
    TopicDescription describe(String topic) {
        return onceKnown(
                topic,
                () -> requireNonNull(
                        cluster.await(admin.describeTopics(List.of(topic)).allTopicNames(), "describe " + topic)
                                .get(topic)));
    }

    void create(List<NewTopic> topics) {
        admin.createTopics(TopicPolicy.fit(admin, topics)).values().forEach((name, created) -> {
            try {
                cluster.await(created, "create the topic " + name);
            } catch (Failure e) {
                if (!(e.getCause() instanceof TopicExistsException)) {
                    throw e;
                }
            }
        });
    }

    /** Sets the retention and the segments' age as wanted, and raises the sizes of messages and segments. Records that are there may need the old size. */
    void adjust(String topic, Map<String, String> wanted) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        Config actual = onceKnown(
                topic,
                () -> requireNonNull(
                        cluster.await(admin.describeConfigs(List.of(resource)).all(), "read the settings of " + topic)
                                .get(resource)));
        int retention = compare(actual, wanted, RETENTION);
        if (retention != 0) {
            change(resource, RETENTION, wanted.get(RETENTION));
        }
        if (compare(actual, wanted, MESSAGE_BYTES) < 0) {
            change(resource, MESSAGE_BYTES, wanted.get(MESSAGE_BYTES));
        }
        if (compare(actual, wanted, SEGMENT_BYTES) < 0) {
            changeIfAllowed(resource, SEGMENT_BYTES, wanted.get(SEGMENT_BYTES));
        }
        if (retention != 0 || compare(actual, wanted, SEGMENT_AGE) > 0) {
            changeIfAllowed(resource, SEGMENT_AGE, wanted.get(SEGMENT_AGE));
        }
    }

    private void changeIfAllowed(ConfigResource topic, String key, @Nullable String value) {
        try {
            change(topic, key, value);
        } catch (Failure e) {
            if (!TopicPolicy.isRefusal(e.getCause()) && !(e.getCause() instanceof AuthorizationException)) {
                throw e;
            }
        }
    }

    /** 0 also where either has no value. */
    private static int compare(Config actual, Map<String, String> wanted, String key) {
        String value = wanted.get(key);
        ConfigEntry now = actual.get(key);
        return value == null || now == null || now.value() == null
                ? 0
                : Long.compare(Long.parseLong(now.value()), Long.parseLong(value));
    }

    /** @param value null for the broker's default */
    private void change(ConfigResource topic, String key, @Nullable String value) {
        AlterConfigOp change = new AlterConfigOp(
                new ConfigEntry(key, value), value == null ? AlterConfigOp.OpType.DELETE : AlterConfigOp.OpType.SET);
        cluster.await(
                admin.incrementalAlterConfigs(Map.of(topic, List.of(change))).all(),
                "set " + key + "=" + value + " on " + topic.name() + ", as the config needs");
    }

    private <T> T onceKnown(String topic, Supplier<T> call) {
        long start = System.nanoTime();
        while (true) {
            try {
                return call.get();
            } catch (Failure e) {
                if (!(e.getCause() instanceof UnknownTopicOrPartitionException)) {
                    throw e;
                }
                if (System.nanoTime() - start > PROPAGATION.toNanos()) {
                    throw new Failure("the topic " + topic + " did not appear; is it being deleted?", e);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
            }
        }
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
