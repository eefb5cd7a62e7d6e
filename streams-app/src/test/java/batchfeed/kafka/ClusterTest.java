package batchfeed.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag(SharedBroker.TAG)
class ClusterTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            linger.ms: hunter2                   | linger.ms has a value that Kafka refuses
            security.protocol: hunter2           | SASL_SSL
            sasl.mechanisms: hunter2             | did you mean 'sasl.mechanism'
            sasl.password: hunter2               | sasl.jaas.config
            security.protocol: SASL_PLAINTEXT, sasl.mechanism: PLAIN, sasl.jaas.config: a.B required password=x hunter2; | malformed
            security.protocol: SSL, ssl.truststore.location: absent.p12, ssl.truststore.password: hunter2 | absent.p12
            """)
    void aWrongSettingIsAUsageErrorThatShowsNoValue(String settings, String expected) {
        FeedConfig config = Configs.named(folder, "feed", "kafka: {" + settings + "}");
        assertThatThrownBy(() -> SharedBroker.cluster(config).checkReachable())
                .isInstanceOf(UsageError.class)
                .hasMessageContaining(expected)
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
    }

    @ParameterizedTest
    @ValueSource(strings = {"localhost", "localhost:99999", "", "a:1,,b:2"})
    void aMalformedAddressIsAUsageError(String address) {
        assertThatThrownBy(() -> new Cluster(address, "http://localhost:1", Configs.named(folder, "feed", "")))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining("HOST:PORT");
    }

    @Test
    void theConfigBeatsAClientsDefaultsAndLosesToWhatIsFixed() {
        assertThat(settings("linger.ms: 1, acks: 0, group.id: mine, delivery.timeout.ms: 500")
                        .between(
                                Map.of("linger.ms", 50, "batch.size", 7, "request.timeout.ms", 60_000),
                                Map.of("acks", "all")))
                .containsAllEntriesOf(Map.of("linger.ms", "1", "batch.size", 7, "acks", "all"))
                .doesNotContainKeys("group.id", "request.timeout.ms");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "auto.offset.reset: latest",
                "main.consumer.auto.offset.reset: 'by_duration:PT1H'",
                "processing.guarantee: at_least_once",
                "default.deserialization.exception.handler: org.apache.kafka.streams.errors.LogAndContinueExceptionHandler",
                "processing.exception.handler: org.apache.kafka.streams.errors.LogAndContinueProcessingExceptionHandler",
                "production.exception.handler: a.B",
                "producer.max.block.ms: 3000",
                "restore.consumer.isolation.level: read_uncommitted",
                "topic.cleanup.policy: delete",
                "topic.retention.ms: 1000"
            })
    void aSettingThatVoidsAGuaranteeIsNamed(String setting) {
        assertThat(UnsafeSettings.in(settings(setting)))
                .singleElement()
                .asString()
                .startsWith(setting.substring(0, setting.indexOf(':')) + " under");
    }

    @Test
    void safeSettingsAreNotNamed() {
        assertThat(
                        UnsafeSettings.in(
                                settings(
                                        "auto.offset.reset: earliest, acks: all, linger.ms: 5, default.api.timeout.ms: 9000, max.block.ms: 2147483647")))
                .isEmpty();
    }

    private KafkaSettings settings(String kafka) {
        return new Cluster("localhost:1", "http://localhost:1", Configs.named(folder, "feed", "kafka: {" + kafka + "}"))
                .settings();
    }
}
