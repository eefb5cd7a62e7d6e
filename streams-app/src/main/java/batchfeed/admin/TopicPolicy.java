package batchfeed.admin;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.jspecify.annotations.Nullable;

/** Managed clusters refuse some settings of a topic. Those that only tune its segments are left out there. */
public final class TopicPolicy {
    private TopicPolicy() {}

    /** Asks the brokers about each topic, and creates nothing. */
    public static List<NewTopic> fit(Admin admin, Collection<NewTopic> topics) {
        Map<String, KafkaFuture<Void>> trials = admin.createTopics(topics, new CreateTopicsOptions().validateOnly(true))
                .values();
        return topics.stream()
                .map(topic -> isRefused(requireNonNull(trials.get(topic.name()))) ? untuned(topic) : topic)
                .toList();
    }

    static boolean isRefusal(@Nullable Throwable error) {
        return error instanceof PolicyViolationException
                || error instanceof InvalidConfigurationException
                || error instanceof InvalidRequestException;
    }

    private static boolean isRefused(KafkaFuture<Void> trial) {
        return trial.toCompletionStage()
                .handle((created, error) -> error != null && isRefusal(ExceptionUtils.getRootCause(error)))
                .toCompletableFuture()
                .join();
    }

    private static NewTopic untuned(NewTopic topic) {
        Map<String, String> settings = new HashMap<>(requireNonNullElse(topic.configs(), Map.of()));
        settings.keySet().removeIf(key -> key.startsWith("segment."));
        return new NewTopic(topic.name(), topic.numPartitions(), topic.replicationFactor()).configs(settings);
    }
}
