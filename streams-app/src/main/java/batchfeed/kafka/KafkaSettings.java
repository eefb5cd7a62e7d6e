package batchfeed.kafka;

import batchfeed.config.Settings;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;

/** Checks the {@code kafka:} section up front, because Kafka's own complaints come late and quote secrets. */
final class KafkaSettings {
    private static final int TYPO_EDITS = 2;

    private KafkaSettings() {}

    /** Keys that are nothing like a client's pass: they may be Kafka Streams' or a plug-in's. */
    static void check(Map<String, String> settings) {
        if (settings.isEmpty()) {
            return;
        }
        Map<String, ConfigDef.ConfigKey> known =
                new HashMap<>(AdminClientConfig.configDef().configKeys());
        known.putAll(ConsumerConfig.configDef().configKeys());
        known.putAll(ProducerConfig.configDef().configKeys());
        settings.forEach((name, value) -> {
            ConfigDef.ConfigKey key = known.get(name);
            if (key != null) {
                checkValue(key, value);
            } else {
                checkUnknown(name, known.keySet());
            }
        });
    }

    private static void checkValue(ConfigDef.ConfigKey key, String value) {
        try {
            Object parsed = ConfigDef.parseType(key.name, value, key.type);
            if (key.validator != null) {
                key.validator.ensureValid(key.name, parsed);
            }
        } catch (ConfigException e) {
            throw new UsageError("kafka: " + key.name + " has a value that Kafka refuses; it takes type "
                    + Settings.nameOf(key.type) + (key.validator == null ? "" : ", " + key.validator));
        }
    }

    private static void checkUnknown(String name, Set<String> known) {
        if (name.equals("sasl.username") || name.equals("sasl.password")) {
            throw new UsageError("kafka: " + name
                    + " is librdkafka's name; Java's clients take sasl.jaas.config (see docs/deployment.md)");
        }
        if (name.equals("ssl.ca.location")) {
            throw new UsageError("kafka: " + name
                    + " is librdkafka's name; use ssl.truststore.location with 'ssl.truststore.type: PEM'");
        }
        String nearest = Wording.nearest(name, known);
        if (new LevenshteinDistance(TYPO_EDITS).apply(name.toLowerCase(Locale.ROOT), nearest) >= 0) {
            throw new UsageError("kafka: unknown key " + Wording.quote(name) + "; did you mean '" + nearest + "'?");
        }
    }
}
