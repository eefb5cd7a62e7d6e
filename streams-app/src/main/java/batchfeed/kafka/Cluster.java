package batchfeed.kafka;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.registry.RegistryClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.security.auth.login.LoginException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A Kafka cluster and its schema registry: where they are, how to log in, and what their failures mean. */
public final class Cluster {
    private static final Pattern ADDRESS = Pattern.compile("(?:\\w+://)?\\[?([\\w.:%-]+?)]?:(\\d{1,5})");
    private static final int CONNECT_MILLIS = 3000;
    private static final int GREETING_MILLIS = 10_000;
    /** Closing waits for the fetch in flight. */
    private static final int FETCH_WAIT_MILLIS = 200;

    private final String bootstrap;
    private final List<InetSocketAddress> addresses;
    private final KafkaSettings settings;
    private final RegistryClient registry;

    /** Connects to nothing yet. Throws {@link UsageError} if an address or a setting is wrong. */
    public Cluster(String bootstrap, String registryUrl, FeedConfig config) {
        this.bootstrap = bootstrap;
        addresses =
                Arrays.stream(bootstrap.split(",", -1)).map(Cluster::address).toList();
        settings = new KafkaSettings(bootstrap, config.kafka().resolve());
        registry = new RegistryClient(registryUrl, config.registry().resolve());
    }

    public String bootstrap() {
        return bootstrap;
    }

    public KafkaSettings settings() {
        return settings;
    }

    /** What every Kafka client needs, in a new map. */
    public Map<String, Object> clientSettings() {
        return settings.between(Map.of(), Map.of());
    }

    /** A new client, which the caller closes. */
    public Admin admin() {
        return construct(() -> Admin.create(settings.ofAdmin()));
    }

    /** A new consumer of committed records that belongs to no group, which the caller positions and closes. */
    public KafkaConsumer<byte[], byte[]> consumer() {
        return consumer(IsolationLevel.READ_COMMITTED, FETCH_WAIT_MILLIS);
    }

    KafkaConsumer<byte[], byte[]> consumer(IsolationLevel isolation, int fetchWaitMillis) {
        return construct(() -> new KafkaConsumer<>(
                settings.ofReader(isolation, fetchWaitMillis),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer()));
    }

    /** A new producer, which the caller closes. The config's {@code kafka:} overrides only the defaults. */
    public KafkaProducer<byte[], byte[]> producer(Map<String, ?> defaults, Map<String, ?> fixed) {
        return construct(() -> new KafkaProducer<>(
                settings.between(defaults, fixed), new ByteArraySerializer(), new ByteArraySerializer()));
    }

    public RegistryClient registry() {
        return registry;
    }

    /** Throws a {@link Failure} within seconds unless a broker answers and lets us in. */
    public void checkReachable() {
        if (addresses.stream().noneMatch(Cluster::accepts)) {
            throw new Failure(
                    "no Kafka broker at " + bootstrap + "; start one with 'batchfeed up', or give --bootstrap");
        }
        String protocol = settings.protocol();
        // On a busy machine, a young JVM's first TLS handshakes alone take seconds.
        int patience = protocol.equalsIgnoreCase("PLAINTEXT") ? GREETING_MILLIS : 2 * GREETING_MILLIS;
        Admin admin = admin();
        try {
            await(
                    admin.describeCluster(new DescribeClusterOptions().timeoutMs(patience))
                            .clusterId(),
                    "connect");
        } catch (Failure e) {
            if (e.getCause() instanceof TimeoutException) {
                throw new Failure(
                        bootstrap
                                + " takes connections, but no Kafka broker answers there; unless a machine is overloaded, check the port,"
                                + " security.protocol under 'kafka:' (now "
                                + protocol
                                + ") and the address that the broker advertises",
                        e);
            }
            throw e;
        } finally {
            admin.close(Duration.ZERO);
        }
    }

    /**
     * The result of a call to Kafka, or a {@link Failure} whose cause is Kafka's exception.
     *
     * @param action completes "cannot ..."
     */
    public <T> T await(Future<T> call, String action) {
        try {
            return call.get();
        } catch (ExecutionException e) {
            throw failure(action, requireNonNullElse(e.getCause(), e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Failure("interrupted while trying to " + action, e);
        }
    }

    /** Puts an exception of Kafka's clients in one line. */
    public Failure failure(String action, Throwable cause) {
        String why = String.valueOf(cause.getMessage());
        if (cause instanceof SslAuthenticationException) {
            why = "TLS failed: " + ExceptionUtils.getRootCause(cause).getMessage()
                    + "; check the ssl settings under 'kafka:'";
        } else if (cause instanceof AuthenticationException) {
            why = "the broker refuses the login (" + why + "); check the sasl settings under 'kafka:'";
        } else if (cause instanceof AuthorizationException) {
            why = "permission denied (" + why + "); docs/deployment.md lists the permissions that a feed needs";
        } else if (cause instanceof TimeoutException) {
            why = "no answer in time; is the broker still running?";
        }
        return new Failure("Kafka at " + bootstrap + ": cannot " + action + ": " + why, cause);
    }

    private <T> T construct(Supplier<T> client) {
        try {
            return client.get();
        } catch (KafkaException e) {
            // The JAAS parser quotes what it could not parse, which may be part of a password: so no cause is kept.
            boolean login = settings.lacksLogin() || ExceptionUtils.indexOfType(e, LoginException.class) >= 0;
            Throwable cause = requireNonNullElse(e.getCause(), e);
            throw new UsageError(
                    login
                            ? "kafka: cannot log in: sasl.jaas.config is missing or malformed, or its keytab or token cannot be had;"
                                    + " write it as: MODULE required username=\"...\" password=\"...\";"
                            : "kafka: the settings cannot be used: " + cause.getMessage()
                                    + (cause.getCause() == null
                                            ? ""
                                            : ": "
                                                    + ExceptionUtils.getRootCause(cause)
                                                            .getMessage()));
        }
    }

    private static InetSocketAddress address(String text) {
        Matcher parts = ADDRESS.matcher(text.strip());
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
            throw new UsageError("a broker's address must be HOST:PORT, such as localhost:9092");
        }
        return InetSocketAddress.createUnresolved(parts.group(1), Integer.parseInt(parts.group(2)));
    }

    private static boolean accepts(InetSocketAddress address) {
        try {
            for (InetAddress host : InetAddress.getAllByName(address.getHostString())) {
                if (accepts(host, address.getPort())) {
                    return true;
                }
            }
            return false;
        } catch (UnknownHostException e) {
            return false;
        }
    }

    private static boolean accepts(InetAddress host, int port) {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(host, port), CONNECT_MILLIS);
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
