package batchfeed.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.error.Failure;
import batchfeed.record.Schemas;
import batchfeed.registry.RegistryClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegistryServerTest {
    private static final String HOST = "Host: localhost\r\n";

    @TempDir
    Path folder;

    private RegistryServer server;
    private RegistryClient client;

    @BeforeEach
    void start() {
        server = RegistryServer.start(folder.resolve("schemas.json"), 0);
        client = new RegistryClient(server.url(), Map.of());
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void aSchemaHasOneIdUnderEverySubject() {
        int id = client.register("a b/c", Schemas.SENTENCE);
        assertThat(client.register("other", Schemas.BATCH)).isNotEqualTo(id);
        assertThat(client.register("third", Schemas.SENTENCE)).isEqualTo(id);
        assertThat(client.register("a b/c", Schemas.SENTENCE)).isEqualTo(id);
    }

    @Test
    void aNewVersionMustReadTheOneBefore() throws IOException {
        client.register("s", record(""));
        assertThatThrownBy(() -> client.register("s", record("{\"name\": \"x\", \"type\": \"int\"}")))
                .isExactlyInstanceOf(Failure.class)
                .hasMessageContaining("READER_FIELD_MISSING_DEFAULT_VALUE");
        client.register("s", record("{\"name\": \"x\", \"type\": \"int\", \"default\": 0}"));
        assertThat(call("GET /subjects/s/versions/latest?normalize=False", HOST, ""))
                .contains("\"version\":2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET /subjects/none/versions/1  | ''                        | 404 | 40401
            GET /subjects/s/versions/9     | ''                        | 404 | 40402
            GET /subjects/s/versions/x     | ''                        | 422 | 42202
            GET /schemas/ids/9             | ''                        | 404 | 40403
            GET /associations/resources/x  | ''                        | 404 | 404
            POST /subjects/s               | {"schema": "\\"int\\""}   | 404 | 40403
            POST /subjects/s/versions      | {"schema": "{"}           | 422 | 42201
            POST /subjects/s/versions      | {"schema": "\\"int\\""}   | 409 | 409
            POST /subjects/s/versions      | nonsense                  | 400 | 400
            POST /subjects/s/versions      | {"schema": "{}", "schemaType": "JSON"} | 409 | 409
            POST /subjects/t/versions      | {"schema": "{}", "schemaType": "XML"} | 422 | 42201
            POST /subjects/t/versions      | {"schema": "{", "schemaType": "JSON"} | 422 | 42201
            POST /subjects/t/versions      | {"schema": "message A { B b = 1; }", "schemaType": "PROTOBUF"} | 422 | 42201
            POST /subjects/t/versions      | {"schema": "\\"R\\"", "references": [{"name": "R", "subject": "s", "version": 2}]} | 422 | 42201
            GET /schemas/guids/0           | ''                        | 404 | 40403
            GET /contexts/.a/subjects/s/versions | ''                  | 404 | 40401
            DELETE /subjects/s             | ''                        | 405 | 405
            """)
    void refusalsCarryConfluentsCodes(String request, String body, int status, int code) throws IOException {
        client.register("s", record(""));
        assertThat(call(request, HOST, body))
                .startsWith("HTTP/1.1 " + status)
                .containsPattern("\"error_code\":" + code + "\\b");
    }

    @Test
    void webPagesAreRefused() throws IOException {
        assertThat(call("GET /subjects", HOST, "")).startsWith("HTTP/1.1 200");
        assertThat(call("GET /subjects", "Host: localhost.example\r\n", "")).startsWith("HTTP/1.1 403");
        assertThat(call("GET /subjects", HOST + "Origin: http://page.example\r\n", ""))
                .startsWith("HTTP/1.1 403");
    }

    @Test
    void anOversizeRequestIsRefused() throws IOException {
        assertThat(call("POST /subjects/s/versions", HOST, " ".repeat(RegistryServer.LARGEST_REQUEST + 1)))
                .startsWith("HTTP/1.1 413");
    }

    @Test
    void aNewerOrDamagedFileIsRefusedAndKept() throws IOException {
        Path file = Files.writeString(folder.resolve("other.json"), "{\"format\": 3}");
        assertThatThrownBy(() -> RegistryServer.start(file, 0)).hasMessageContaining("newer batchfeed");
        Files.writeString(file, "{\"form");
        assertThatThrownBy(() -> RegistryServer.start(file, 0)).hasMessageContaining("cannot be read");
        assertThat(file).hasContent("{\"form");
    }

    @Test
    void aFileOfTheFirstFormatKeepsItsIdsAndTakesMore() throws IOException {
        Path file = Files.writeString(folder.resolve("first.json"), """
                {"format":1,"schemas":["\\"int\\"","\\"long\\""],"subjects":{"s":[1,2]}}""");
        for (int start = 0; start < 2; start++) {
            server.close();
            server = RegistryServer.start(file, 0);
            client = new RegistryClient(server.url(), Map.of());
            assertThat(client.register("s", Schema.create(Schema.Type.LONG))).isEqualTo(2);
            assertThat(client.register(":.team:s", record(""))).isEqualTo(3);
            // Records keep it in their headers: the MD5 of the type, a line break and the text.
            assertThat(call("GET /schemas/ids/1", HOST, "")).contains("a4244666-059e-3690-be1f-e8225a484fa3");
            assertThat(call("GET /contexts", HOST, "")).endsWith("[\".\",\".team\"]");
        }
    }

    private static Schema record(String fields) {
        return new Schema.Parser().parse("{\"type\": \"record\", \"name\": \"R\", \"fields\": [" + fields + "]}");
    }

    private String call(String request, String headers, String body) throws IOException {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort())) {
            String text = request + " HTTP/1.1\r\n" + headers + "Connection: close\r\nContent-Length: " + body.length()
                    + "\r\n\r\n" + body;
            socket.getOutputStream().write(text.getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }
}
