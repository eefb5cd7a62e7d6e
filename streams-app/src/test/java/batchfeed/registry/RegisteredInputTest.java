package batchfeed.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.config.FeedConfig;
import batchfeed.kafka.Configs;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Schemas;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceAvro;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Against scripted answers, for what the local registry never does: it has no ambiguous id and no bad reference. */
class RegisteredInputTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String GUID = "00000000-0000-0000-0000-0000000000ab";
    private static final String USES_PART = "syntax = \"proto3\"; message M { Part part = 1; }";
    // Schema 1, the first message, and "hi" in field 1 of field 1.
    private static final String HI = "0000000001" + "00" + "0a040a026869";

    private final Map<String, Object> answers = new ConcurrentHashMap<>();
    private HttpServer server;

    @TempDir
    Path folder;

    @BeforeEach
    void serve() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                Object answer = answers.get(
                        URLDecoder.decode(exchange.getRequestURI().toString().replace("?deleted=true", ""), UTF_8));
                exchange.getResponseHeaders().set("Connection", "close");
                exchange.sendResponseHeaders(answer == null ? 404 : answer instanceof Integer status ? status : 200, 0);
                JSON.writeValue(exchange.getResponseBody(), answer == null ? Map.of("error_code", 40403) : answer);
            }
        });
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void anIdAndItsReferencesAreSoughtInTheContextOfTheTopicsSubject() {
        answers.put("/schemas/ids/1", proto("message Wrong {}"));
        answers.put("/subjects/part/versions/1", part("wrong"));
        answers.put("/subjects/:.team:part/versions/1", part("text"));
        answers.put("/schemas/ids/1?subject=in-value", proto(USES_PART, "part").put("subject", ":.team:in-value"));
        assertThat(read("", HI, null).sentence().text()).isEqualTo("hi");

        answers.put("/schemas/ids/1?subject=in-value", proto(USES_PART, "part"));
        answers.put("/schemas/ids/1/subjects?subject=in-value", List.of(":.team:in-value"));
        assertThat(read("", HI, null).sentence().text()).isEqualTo("hi");
    }

    @Test
    void aNamedContextIsTheOnlyOneAsked() {
        answers.put("/schemas/ids/1", proto(USES_PART, "part"));
        answers.put("/subjects/part/versions/1", part("text"));
        assertThat(read("", HI, null).sentence().text()).isEqualTo("hi");
        assertRejected(", context: team", HI, null, "no schema 1");

        answers.put("/schemas/ids/1?subject=:.team:", proto(USES_PART, "part"));
        assertRejected(", context: team", HI, null, "version 1 of ':.team:part', which the schema registry lacks");
        answers.put("/subjects/:.team:part/versions/1", part("text"));
        assertThat(read(", context: .team", HI, null).sentence().text()).isEqualTo("hi");
    }

    @Test
    void aGuidStandsInAHeaderOrBeforeTheBody() {
        answers.put("/schemas/guids/" + GUID, proto(USES_PART, "part"));
        answers.put("/subjects/part/versions/1", part("text"));
        String id = "01" + GUID.replace("-", "") + "00";
        assertThat(read("", "0a040a026869", id).sentence().text()).isEqualTo("hi");
        assertThat(read("", id + "0a040a026869", null).sentence().text()).isEqualTo("hi");
        assertThat(read("", "", id).sentence()).isEqualTo(Sentence.builder().build());
        assertRejected("", "0a00", id.replace("ab", "ac"), "no schema " + GUID.replace("ab", "ac"));
        assertRejected("", "0a00", "01ab", "__value_schema_id holds no schema id");
        assertRejected("", "0a040a026869", null, "names no schema, as 'input: protobuf' needs");
    }

    @Test
    void anotherTypeNamesTheSettingButOurOwnAvroAlwaysPasses() {
        answers.put("/schemas/ids/1", Map.of("schemaType", "JSON", "schema", "{}"));
        assertRejected(
                "", HI, null, "schema 1 is JSON Schema, but the topic has 'input: protobuf'; set 'input: json-schema'");

        answers.put("/schemas/ids/1", Map.of("schema", Schemas.SENTENCE.toString()));
        byte[] body = SentenceAvro.encode(Sentence.builder().text("retried").build());
        assertThat(read("", "0000000001" + HexFormat.of().formatHex(body), null).bytes())
                .isEqualTo(body);
    }

    @Test
    void referencesWithoutEndAreRejectedAndAnOutageIsNot() {
        answers.put("/schemas/ids/1", proto(USES_PART, "r0"));
        for (int link = 0; link < 70; link++) {
            answers.put("/subjects/r" + link + "/versions/1", proto("", "r" + (link + 1)));
        }
        assertRejected("", HI, null, "nest deeper than 64");
        answers.put("/subjects/r2/versions/1", proto("", "r1"));
        assertRejected("", HI, null, "schema 1 cannot be used: its references go in a circle");
        answers.put("/subjects/r1/versions/1", proto(" ".repeat(5_000_000), "r2"));
        answers.put("/subjects/r2/versions/1", proto(" ".repeat(5_000_000)));
        assertRejected("", HI, null, "over 8,000,000 characters");
        answers.put("/subjects/r1/versions/1", 503);
        assertThatThrownBy(() -> read("", HI, null)).isInstanceOf(RegistryUnavailable.class);
    }

    private static ObjectNode part(String field) {
        return proto("syntax = \"proto3\"; message Part { string " + field + " = 1; }");
    }

    private static ObjectNode proto(String text, String... subjects) {
        ObjectNode schema =
                JSON.createObjectNode().put("schemaType", "PROTOBUF").put("schema", text);
        for (String subject : subjects) {
            schema.withArray("references")
                    .addObject()
                    .put("name", subject + ".proto")
                    .put("subject", subject)
                    .put("version", 1);
        }
        return schema;
    }

    private Body read(String keys, String value, String header) {
        FeedConfig config = Configs.named(
                folder, "feed", "inputs: [{topic: in, input: protobuf, fields: {text: part.text}" + keys + "}]");
        RegistryClient registry =
                new RegistryClient("http://127.0.0.1:" + server.getAddress().getPort(), Map.of());
        RecordHeaders headers = new RecordHeaders();
        if (header != null) {
            headers.add(Frame.HEADER, HexFormat.of().parseHex(header));
        }
        return new SentenceDecoder(config, config.stages().inputs().get(0), registry)
                .canonical(HexFormat.of().parseHex(value), headers);
    }

    private void assertRejected(String keys, String value, String header, String cause) {
        assertThatThrownBy(() -> read(keys, value, header))
                .isInstanceOf(BadSentence.class)
                .hasMessageContaining(cause);
    }
}
