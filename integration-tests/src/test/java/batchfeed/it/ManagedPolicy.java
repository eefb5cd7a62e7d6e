package batchfeed.it;

import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.AlterConfigPolicy;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** A broker's plug-in that limits topics as MSK Serverless does if their names begin with "msk", and else as Confluent Cloud. */
public final class ManagedPolicy implements CreateTopicPolicy, AlterConfigPolicy {
    private static final Set<String> MSK_KEYS = Set.of(
            "cleanup.policy",
            "compression.type",
            "max.message.bytes",
            "message.timestamp.type",
            "retention.bytes",
            "retention.ms");

    @Override
    public void validate(CreateTopicPolicy.RequestMetadata request) {
        check(request.topic(), request.configs());
    }

    @Override
    public void validate(AlterConfigPolicy.RequestMetadata request) {
        check(request.resource().name(), request.configs());
    }

    private static void check(String topic, Map<String, String> settings) {
        settings.forEach((key, value) -> {
            boolean allowed = topic.startsWith("__")
                    || (topic.startsWith("msk")
                            ? MSK_KEYS.contains(key) && inRange(key, value)
                            : value == null || inRange(key, value));
            if (!allowed) {
                throw new PolicyViolationException("this cluster does not allow " + key + "=" + value);
            }
        });
    }

    private static boolean inRange(String key, String value) {
        return switch (key) {
            case "max.message.bytes" -> Long.parseLong(value) <= 8_388_608;
            case "segment.bytes" -> Long.parseLong(value) >= 52_428_800;
            case "segment.ms" -> Long.parseLong(value) >= 600_000;
            default -> true;
        };
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
