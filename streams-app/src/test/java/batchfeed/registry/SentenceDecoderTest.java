package batchfeed.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.kafka.Configs;
import batchfeed.local.RegistryServer;
import batchfeed.record.AvroOutput;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Limits;
import batchfeed.record.Reason;
import batchfeed.record.Schemas;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceAvro;
import batchfeed.record.SentenceJson;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SentenceDecoderTest {
    private static final Headers NO_HEADERS = new RecordHeaders();
    private static final String REVIEW = """
            {"type": "record", "name": "Review", "fields": [
              {"name": "seen", "type": {"type": "map", "values": {"type": "array", "items": "double"}}},
              {"name": "body", "type": "string"},
              {"name": "hash", "type": {"type": "fixed", "name": "Hash", "size": 2}},
              {"name": "label", "type": ["long", "null"]},
              {"name": "source", "type": {"type": "enum", "name": "Shop", "symbols": ["web", "app"]}},
              {"name": "heads", "type": {"type": "array", "items": "long"}}]}""";
    private static final String A_REVIEW = """
            {"seen": {"a": [1.5]}, "body": "très bon", "hash": "ab", "label": {"long": 4}, "source": "app", "heads": [2, 0]}""";

    @TempDir
    Path folder;

    private RegistryServer server;
    private RegistryClient registry;

    @BeforeEach
    void startRegistry() {
        server = RegistryServer.start(folder.resolve("schemas.json"), 0);
        registry = new RegistryClient(server.url(), Map.of());
    }

    @AfterEach
    void stopRegistry() {
        server.close();
    }

    @Test
    void ourOwnSchemaPassesThroughAndNeedsTheRegistryOnlyOnce() {
        byte[] body = SentenceAvro.encode(Sentence.builder().text("hello").build());
        byte[] value = WireFormat.frame(registry.register("s", Schemas.SENTENCE), body);
        SentenceDecoder decoder = decoder("fields: {text: body}");
        assertThat(decoder.canonical(value, NO_HEADERS).bytes()).isEqualTo(body);
        server.close();
        assertThat(decoder.canonical(value, NO_HEADERS).bytes()).isEqualTo(body);
    }

    @Test
    void anotherWritersFieldsAreTakenByName() throws IOException {
        assertThat(sentenceOf(decoder("fields: {text: body}").canonical(review(), NO_HEADERS)))
                .isEqualTo(Sentence.builder()
                        .text("très bon")
                        .label("4")
                        .source("app")
                        .heads(List.of(2, 0))
                        .build());
    }

    @Test
    void aFieldThatTheTaskIgnoresMayHaveAnyType() {
        SentenceDecoder decoder = decoder("input: json");
        assertThat(sentenceOf(decoder.canonical(
                        "{\"text\": \"a\", \"tags\": \"news\", \"source\": {}}".getBytes(UTF_8), NO_HEADERS)))
                .isEqualTo(Sentence.builder().text("a").build());
        assertThatThrownBy(() -> decoder.canonical("{\"text\": [1]}".getBytes(UTF_8), NO_HEADERS))
                .hasMessageContaining("in place of text");
    }

    @Test
    void claimsOfHugeLengthsAndEndlessNestingAreRejected() {
        assertRejected(
                record("\"string\""), new AvroOutput(16).number(2_000_000_000).toBytes(), Reason.UNDECODABLE);
        assertRejected(
                record("{\"type\": \"array\", \"items\": \"null\"}"),
                new AvroOutput(16).number(Long.MAX_VALUE).toBytes(),
                Reason.UNDECODABLE);
        assertRejected(record("\"R\""), new byte[0], Reason.TOO_LARGE);

        AvroOutput nulls = new AvroOutput(16).number(100_000);
        IntStream.range(0, 100_000).forEach(i -> nulls.number(100_000).number(0));
        assertRejected(
                record("{\"type\": \"array\", \"items\": {\"type\": \"array\", \"items\": \"null\"}}"),
                nulls.toBytes(),
                Reason.TOO_LARGE);
        assertRejected(Schemas.SENTENCE, new byte[Limits.SENTENCE_BYTES + 1], Reason.TOO_LARGE);
    }

    @Test
    void anUnknownIdRejectsUntilItIsRegistered() {
        SentenceDecoder decoder = decoder("");
        byte[] body = SentenceAvro.encode(Sentence.builder().text("early").build());
        assertThatThrownBy(() -> decoder.canonical(WireFormat.frame(1, body), NO_HEADERS))
                .isInstanceOf(BadSentence.class)
                .hasMessageContaining("no schema 1");
        registry.register("s", Schemas.SENTENCE);
        assertThat(decoder.canonical(WireFormat.frame(1, body), NO_HEADERS).bytes())
                .isEqualTo(body);
    }

    @Test
    void anOutageIsNoRejection() {
        server.close();
        assertThatThrownBy(() -> decoder("").canonical(WireFormat.frame(1, new byte[1]), NO_HEADERS))
                .isInstanceOf(RegistryUnavailable.class);
    }

    @Test
    void aFloodOfUnknownIdsAsksLittleAndStillFindsNewSchemas() {
        AtomicInteger asked = new AtomicInteger();
        WriterSchemas writers = new WriterSchemas(
                id -> asked.incrementAndGet() > 0 && id.number() == 7
                        ? Optional.of(WriterSchema.Avro.of(Schemas.SENTENCE))
                        : Optional.empty(),
                () -> 0);
        Random random = new Random(1);
        for (int i = 0; i < 10_000; i++) {
            int id = i % 2 == 0 ? 5 : random.nextInt();
            assertThatThrownBy(() -> writers.get(SchemaId.of(id))).isInstanceOf(BadSentence.class);
        }
        assertThat(asked).hasValueLessThan(100);
        assertThat(writers.get(SchemaId.of(7))).isEqualTo(new WriterSchema.Avro(Schemas.SENTENCE, Schemas.VERSION));
    }

    @Test
    void jsonIsReadPlainOrFramedOrAfterAByteOrderMark() {
        SentenceDecoder decoder = decoder("input: json\nfields: {text: body}");
        String json = "{\"body\": \"hi\", \"label\": 1, \"other\": {}}";
        for (byte[] value : List.of(
                json.getBytes(UTF_8), ("\uFEFF" + json).getBytes(UTF_8), WireFormat.frame(9, json.getBytes(UTF_8)))) {
            assertThat(sentenceOf(decoder.canonical(value, NO_HEADERS)))
                    .isEqualTo(Sentence.builder().text("hi").label("1").build());
        }
    }

    @Test
    void fieldsReachIntoNestedRecordsAndANameFeedsOneFieldOnly() {
        byte[] json = "{\"pair\": {\"en\": \"hi\"}, \"source\": \"7\"}".getBytes(UTF_8);
        assertThat(sentenceOf(decoder("input: json\nfields: {text: pair.en, id: source}")
                        .canonical(json, NO_HEADERS)))
                .isEqualTo(Sentence.builder().id("7").text("hi").build());
        Schema nested = record("{\"type\": \"map\", \"values\": \"string\"}");
        byte[] avro = WireFormat.frame(
                registry.register("nested", nested),
                new AvroOutput(16).number(1).string("en").string("hi").number(0).toBytes());
        assertThat(sentenceOf(decoder("fields: {text: "
                                        + nested.getFields().get(0).name() + ".en}")
                                .canonical(avro, NO_HEADERS))
                        .text())
                .isEqualTo("hi");
    }

    @Test
    void aTopicsFieldsAreJoinedOnceOnly() {
        Map<String, String> names = Map.of("text", "{title}: {extra}");
        String fields = "fields: {text: '" + names.get("text") + "'}";
        SentenceDecoder json = decoder("input: json\n" + fields);
        Sentence joined = sentenceOf(json.canonical("{\"title\": 1, \"extra\": \"hi\"}".getBytes(UTF_8), NO_HEADERS));
        assertThat(joined.text()).isEqualTo("1: hi");
        assertThat(sentenceOf(json.canonical(
                        SentenceJson.write(joined, names).toString().getBytes(UTF_8), NO_HEADERS)))
                .isEqualTo(joined);
        byte[] avro = WireFormat.frame(
                registry.register("joined", record("\"string\"")),
                new AvroOutput(8).string("hi").toBytes());
        assertThat(sentenceOf(decoder(fields).canonical(avro, NO_HEADERS)).text())
                .isEqualTo(": hi");
    }

    @Test
    void textMustBeUtf8() {
        SentenceDecoder decoder = decoder("input: text");
        assertThat(sentenceOf(decoder.canonical("né".getBytes(UTF_8), NO_HEADERS))
                        .text())
                .isEqualTo("né");
        assertThatThrownBy(() -> decoder.canonical(new byte[] {'n', (byte) 0xE9}, NO_HEADERS))
                .hasMessageContaining("not UTF-8");
    }

    @Test
    void jsonOnAnAvroFeedNamesTheSetting() {
        assertThatThrownBy(() -> decoder("").canonical("{\"text\": \"hi\"}".getBytes(UTF_8), NO_HEADERS))
                .hasMessageContaining("input: json");
    }

    private SentenceDecoder decoder(String keys) {
        return new SentenceDecoder(Configs.named(folder, "feed", keys), registry);
    }

    private byte[] review() throws IOException {
        Schema schema = new Schema.Parser().parse(REVIEW);
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        BinaryEncoder encoder = EncoderFactory.get().directBinaryEncoder(body, null);
        new GenericDatumWriter<>(schema)
                .write(
                        new GenericDatumReader<>(schema)
                                .read(null, DecoderFactory.get().jsonDecoder(schema, A_REVIEW)),
                        encoder);
        return WireFormat.frame(registry.register("reviews", schema), body.toByteArray());
    }

    private static Schema record(String fieldType) {
        return new Schema.Parser()
                .parse("{\"type\": \"record\", \"name\": \"R\", \"fields\": [{\"name\": \"extra\", \"type\": "
                        + fieldType + "}]}");
    }

    private void assertRejected(Schema schema, byte[] body, Reason reason) {
        byte[] value =
                WireFormat.frame(registry.register("s" + schema.toString().hashCode(), schema), body);
        assertThatThrownBy(() -> decoder("").canonical(value, NO_HEADERS))
                .isInstanceOfSatisfying(
                        BadSentence.class, fault -> assertThat(fault.reason()).isEqualTo(reason));
    }

    private static Sentence sentenceOf(Body body) {
        return body.sentence();
    }
}
