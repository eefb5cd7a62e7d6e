package batchfeed.kafka;

import batchfeed.config.Settings;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;

/**
 * The settings of every Kafka client. One rule holds for all of them: the config's {@code kafka:} wins over a client's
 * defaults, and loses to what is fixed because the client's job depends on it.
 *
 * <p>The section is checked up front, because Kafka's own complaints come late and quote secrets.
 */
public final class KafkaSettings {
    private static final int TYPO_EDITS = 2;
    private static final int CALL_MILLIS = 30_000;
    /** The section is shared by all clients, and no two of them may have one identity. */
    private static final List<String> IDENTITIES = List.of("group.id", "transactional.id");

    private final String bootstrap;
    private final Map<String, String> configured;

    KafkaSettings(String bootstrap, Map<String, String> configured) {
        check(configured);
        this.bootstrap = bootstrap;
        this.configured = configured;
    }

    /** What the config's {@code kafka:} holds. The values may be secrets. */
    public Map<String, String> configured() {
        return Collections.unmodifiableMap(configured);
    }

    /** A client's settings, in a new map. */
    public Map<String, Object> between(Map<String, ?> defaults, Map<String, ?> fixed) {
        Map<String, Object> all = new HashMap<>(defaults);
        all.putIfAbsent("enable.metrics.push", "false");
        all.putIfAbsent("metric.reporters", "");
        // Kafka refuses these pairs out of order, so a default yields when its partner is configured.
        if (configured.containsKey("request.timeout.ms")) {
            all.remove("default.api.timeout.ms");
        }
        if (configured.containsKey("delivery.timeout.ms")) {
            all.remove("request.timeout.ms");
        }
        all.putAll(configured);
        all.keySet().removeAll(IDENTITIES);
        all.putAll(fixed);
        all.put("bootstrap.servers", bootstrap);
        return all;
    }

    Map<String, Object> ofAdmin() {
        return between(Map.of("default.api.timeout.ms", CALL_MILLIS), Map.of());
    }

    Map<String, Object> ofReader(IsolationLevel isolation, int fetchWaitMillis) {
        Map<String, Object> all = between(
                Map.of(
                        "default.api.timeout.ms",
                        CALL_MILLIS,
                        "receive.buffer.bytes",
                        -1,
                        "fetch.max.wait.ms",
                        fetchWaitMillis),
                Map.of(
                        "isolation.level",
                        isolation.toString(),
                        "enable.auto.commit",
                        false,
                        "auto.offset.reset",
                        "none",
                        "allow.auto.create.topics",
                        false));
        all.remove("group.instance.id");
        return all;
    }

    String protocol() {
        return configured.getOrDefault("security.protocol", "PLAINTEXT");
    }

    /** Whether SASL is asked for, and its JAAS configuration is missing or cannot be parsed. */
    boolean lacksLogin() {
        if (!protocol().toUpperCase(Locale.ROOT).startsWith("SASL")) {
            return false;
        }
        String jaas = configured.get("sasl.jaas.config");
        try {
            JaasContext.loadClientContext(jaas == null ? Map.of() : Map.of("sasl.jaas.config", new Password(jaas)));
            return false;
        } catch (RuntimeException e) {
            return true;
        }
    }

    /** Keys that are nothing like a client's pass: they may be Kafka Streams' or a plug-in's. */
    private static void check(Map<String, String> settings) {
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
