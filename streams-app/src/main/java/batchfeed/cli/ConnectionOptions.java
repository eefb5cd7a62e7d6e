package batchfeed.cli;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where Kafka and the registry are: the options, else the config, else the environment, else the addresses of {@code up}. */
final class ConnectionOptions {
    @Option(
            names = "--bootstrap",
            paramLabel = "HOST:PORT",
            description =
                    "A Kafka broker. Default: bootstrap.servers under 'kafka:', else $BATCHFEED_BOOTSTRAP, else localhost:9092.")
    private @Nullable String bootstrap;

    @Option(
            names = "--registry",
            paramLabel = "URL",
            description =
                    "The schema registry. Default: url under 'registry:', else $BATCHFEED_REGISTRY, else http://localhost:8081.")
    private @Nullable String registry;

    /** The cluster, once a broker has answered. */
    Cluster connect(FeedConfig config) {
        Map<String, String> registrySettings = config.registry().resolve();
        String configuredUrl = registrySettings.getOrDefault(
                "url",
                registrySettings.getOrDefault(
                        "schema.registry.url", variable("BATCHFEED_REGISTRY", "http://localhost:8081")));
        Cluster cluster = new Cluster(
                requireNonNullElse(
                        bootstrap,
                        config.kafka()
                                .resolve()
                                .getOrDefault("bootstrap.servers", variable("BATCHFEED_BOOTSTRAP", "localhost:9092"))),
                requireNonNullElse(registry, configuredUrl),
                config);
        cluster.checkReachable();
        return cluster;
    }

    private static String variable(String name, String fallback) {
        return StringUtils.defaultIfEmpty(System.getenv(name), fallback);
    }
}
