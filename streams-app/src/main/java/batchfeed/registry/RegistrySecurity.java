package batchfeed.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import java.net.HttpURLConnection;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;

/** The credentials and TLS settings of the {@code registry:} section, under the names of Confluent's Java client. */
final class RegistrySecurity {
    private static final List<String> KEYS = List.of(
            "url",
            "basic.auth.credentials.source",
            "basic.auth.user.info",
            "bearer.auth.credentials.source",
            "bearer.auth.token",
            "bearer.auth.logical.cluster",
            "bearer.auth.identity.pool.id",
            "ssl.ca.location",
            "ssl.truststore.location",
            "ssl.truststore.password",
            "ssl.truststore.type",
            "ssl.truststore.certificates",
            "ssl.keystore.location",
            "ssl.keystore.password",
            "ssl.keystore.type",
            "ssl.keystore.key",
            "ssl.keystore.certificate.chain",
            "ssl.key.password",
            "ssl.protocol");

    private final Map<String, String> settings = new HashMap<>();
    private final Map<String, String> headers = new HashMap<>();
    private final @Nullable SSLSocketFactory sockets;

    /** @param urlUserInfo the {@code user:password} of the registry's URL, if it has one */
    RegistrySecurity(Map<String, String> given, @Nullable String urlUserInfo) {
        given.forEach((key, value) -> settings.put(known(key), value));
        requireSource("basic.auth.credentials.source", List.of("USER_INFO", "URL"));
        requireSource("bearer.auth.credentials.source", List.of("STATIC_TOKEN"));
        String userInfo = settings.getOrDefault("basic.auth.user.info", urlUserInfo);
        if (userInfo != null) {
            if (settings.containsKey("bearer.auth.token")) {
                throw new UsageError("registry: give either basic.auth.user.info or bearer.auth.token, not both");
            }
            headers.put("Authorization", "Basic " + Base64.getEncoder().encodeToString(userInfo.getBytes(UTF_8)));
        }
        header("bearer.auth.token", "Authorization", "Bearer ");
        header("bearer.auth.logical.cluster", "target-sr-cluster", "");
        header("bearer.auth.identity.pool.id", "Confluent-Identity-Pool-Id", "");
        sockets = settings.keySet().stream().anyMatch(key -> key.startsWith("ssl.")) ? loadTls() : null;
    }

    void applyTo(HttpURLConnection connection) {
        headers.forEach(connection::setRequestProperty);
        if (sockets != null && connection instanceof HttpsURLConnection secure) {
            secure.setSSLSocketFactory(sockets);
        }
    }

    private static String known(String key) {
        String bare = key.replaceFirst("^schema\\.registry\\.", "");
        if (!KEYS.contains(bare)) {
            throw new UsageError("registry: unknown key " + Wording.quote(key) + "; " + Wording.suggest(bare, KEYS));
        }
        return bare;
    }

    private void requireSource(String key, List<String> supported) {
        String source = settings.get(key);
        if (source != null && !supported.contains(source.toUpperCase(Locale.ROOT))) {
            throw new UsageError("registry: " + key + " must be " + String.join(" or ", supported));
        }
    }

    private void header(String key, String name, String prefix) {
        String value = settings.get(key);
        if (value != null) {
            // The JDK would refuse such a header too, but quote the secret as it did.
            if (!value.strip().matches("[!-~]+")) {
                throw new UsageError("registry: " + key + " must be one word of ASCII characters");
            }
            headers.put(name, prefix + value.strip());
        }
    }

    private SSLSocketFactory loadTls() {
        String authority = settings.get("ssl.ca.location");
        if (authority != null) {
            settings.put("ssl.truststore.location", authority);
            settings.put("ssl.truststore.type", "PEM");
        }
        try (DefaultSslEngineFactory factory = new DefaultSslEngineFactory()) {
            factory.configure(new ConfigDef().withClientSslSupport().parse(settings));
            return factory.sslContext().getSocketFactory();
        } catch (KafkaException e) {
            throw new UsageError("registry: the ssl settings cannot be used: " + e.getMessage()
                    + "; check each store's path, type and password");
        }
    }
}
