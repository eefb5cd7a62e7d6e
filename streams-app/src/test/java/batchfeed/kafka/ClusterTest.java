package batchfeed.kafka;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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
}
