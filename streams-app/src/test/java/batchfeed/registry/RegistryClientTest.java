package batchfeed.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.error.UsageError;
import batchfeed.record.BadSentence;
import batchfeed.record.Schemas;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RegistryClientTest {
    private final List<String> authorizations = new CopyOnWriteArrayList<>();
    private HttpServer server;

    @AfterEach
    void stop() {
        if (server != null) {
            server.stop(0);
        }
    }

    @Test
    void credentialsAreSentAsConfluentsClientsSendThem() throws IOException {
        String url = serve(200, "{\"schema\": \"\\\"string\\\"\"}");
        new RegistryClient(url, Map.of("basic.auth.credentials.source", "USER_INFO", "basic.auth.user.info", "me:p@ss"))
                .schema(SchemaId.of(1), "t-value");
        new RegistryClient(url.replace("//", "//me:p%40ss@"), Map.of()).schema(SchemaId.of(1), "t-value");
        new RegistryClient(url, Map.of("schema.registry.bearer.auth.token", "abc\n")).schema(SchemaId.of(1), "t-value");
        assertThat(authorizations).containsExactly("Basic bWU6cEBzcw==", "Basic bWU6cEBzcw==", "Bearer abc");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            401 | {}                    | refuses the credentials
            403 | {}                    | refuses the credentials
            503 | down                  | out of order
            429 | {}                    | out of order
            404 | {"error_code": 404}   | does not answer as a schema registry
            302 | {}                    | does not answer as a schema registry
            200 | <html>                | does not answer as a schema registry
            """)
    void anyAnswerButSchemaNotFoundIsAnOutage(int status, String body, String expected) throws IOException {
        RegistryClient client = new RegistryClient(serve(status, body).replace("//", "//me:hunter2@"), Map.of());
        assertThatThrownBy(() -> client.schema(SchemaId.of(1), "t-value"))
                .isInstanceOf(RegistryUnavailable.class)
                .hasMessageContaining(expected)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void theNextUrlIsTriedWhenOneIsDown() throws IOException {
        String down = serve(200, "");
        stop();
        assertThat(new RegistryClient(down + ", " + serve(404, "{\"error_code\": 40403}"), Map.of())
                        .schema(SchemaId.of(1), "t-value"))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            localhost:1                    | url                     | x         | must be a URL
            http://me:hunter2 @localhost:1 | url                     | x         | must be a URL
            http://me:hunter2/@localhost:1 | url                     | x         | must be a URL
            http://localhost:1             | basic.auth.userinfo     | hunter2   | basic.auth.user.info
            http://localhost:1             | bearer.auth.token       | hunter2 x | one word
            http://localhost:1             | ssl.truststore.location | absent    | ssl settings
            """)
    void wrongSettingsAreUsageErrorsThatShowNoSecret(String url, String key, String value, String expected) {
        assertThatThrownBy(() -> new RegistryClient(url, Map.of(key, value)))
                .isInstanceOf(UsageError.class)
                .hasMessageContaining(expected)
                .hasMessageNotContaining("hunter2");
    }

    private String serve(int status, String body) throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                authorizations.add(exchange.getRequestHeaders().getFirst("Authorization"));
                exchange.sendResponseHeaders(status, 0);
                exchange.getResponseBody().write(body.getBytes(UTF_8));
            }
        });
        server.start();
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    @ParameterizedTest
    @ValueSource(ints = {403, 404, 422})
    void anIdThatIsRefusedWhileOursIsServedRejectsTheRecord(int refusal) throws IOException {
        AtomicBoolean servesOurs = new AtomicBoolean(true);
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(
                        servesOurs.get() && !exchange.getRequestURI().getPath().endsWith("/99") ? 200 : refusal, 0);
                exchange.getResponseBody().write("{\"id\": 7}".getBytes(UTF_8));
            }
        });
        server.start();
        RegistryClient client =
                new RegistryClient("http://127.0.0.1:" + server.getAddress().getPort(), Map.of());
        client.register("feed.batches-value", Schemas.BATCH);

        assertThatThrownBy(() -> client.schema(SchemaId.of(99), "t-value"))
                .isInstanceOf(BadSentence.class)
                .hasMessageContaining("HTTP " + refusal + " for schema 99");
        servesOurs.set(false);
        assertThatThrownBy(() -> client.schema(SchemaId.of(99), "t-value")).isInstanceOf(RegistryUnavailable.class);
    }
}
