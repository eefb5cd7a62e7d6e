package batchfeed.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Marker;
import batchfeed.record.Batch;
import batchfeed.record.Rejected;
import batchfeed.registry.WireFormat;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.flink.avro.registry.confluent.shaded.io.confluent.kafka.schemaregistry.avro.AvroSchema;
import org.apache.flink.avro.registry.confluent.shaded.io.confluent.kafka.schemaregistry.client.CachedSchemaRegistryClient;
import org.apache.flink.avro.shaded.org.apache.avro.generic.GenericDatumReader;
import org.apache.flink.avro.shaded.org.apache.avro.generic.GenericDatumWriter;
import org.apache.flink.avro.shaded.org.apache.avro.generic.GenericRecord;
import org.apache.flink.avro.shaded.org.apache.avro.generic.GenericRecordBuilder;
import org.apache.flink.avro.shaded.org.apache.avro.io.DecoderFactory;
import org.apache.flink.avro.shaded.org.apache.avro.io.EncoderFactory;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;

class OtherClientsIT {
    @Test
    void confluentsClientPostsAndDecodesThroughTheLocalRegistry() throws Exception {
        postAndDecode("confluent", Endpoints.shared());
    }

    @Test
    void aFeedWorksThroughApicurio() throws Exception {
        int port = Workspace.freePort();
        ProcessBuilder server = new ProcessBuilder(
                Workspace.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-Xmx512m",
                "-Dquarkus.http.host=" + Workspace.HOST,
                "-Dquarkus.http.port=" + port,
                "-jar",
                System.getProperty("apicurio.jar"));
        try (Child apicurio = new Child(
                "apicurio", server.directory(Workspace.folder("apicurio").toFile()))) {
            apicurio.awaitWhileAlive(
                    () -> Http.get(port, "/apis/ccompat/v6/subjects").status() == 200);
            postAndDecode(
                    "apicurio",
                    new Endpoints(
                            Endpoints.shared().bootstrap(),
                            "http://" + Workspace.HOST + ":" + port + "/apis/ccompat/v6"));
        }
    }

    @Test
    void jsonOnAnExistingTopicIsReadUnderItsOwnNames() {
        TestFeed feed = new TestFeed("reviews", """
                task: classification
                labels: [1, 5]
                input: json
                fields: {id: key, text: body, label: stars}
                topics: {sentences: shop-reviews}
                """);
        WindowIT.createTopic(feed, new NewTopic("shop-reviews", 2, (short) 1));
        try (RawProducer producer = new RawProducer(feed)) {
            producer.value("{\"key\": 7, \"body\": \"a good lamp\", \"stars\": 5, \"shop\": {}}".getBytes(UTF_8));
            producer.value("{\"body\": ".getBytes(UTF_8)).marker(Marker.END).flush();
        }
        try (Child run = feed.run()) {
            Batch batch = feed.batchesUntilEnd(1).get(0);
            assertThat(batch.ids()).containsExactly("7");
            assertThat(batch.tensor("labels").orElseThrow().integerAt(0)).isEqualTo(1);
            assertThat(feed.rejectedSoFar()).extracting(Rejected::code).containsExactly("undecodable");
            assertThat(run.stop()).isZero();
        }
    }

    @Test
    void textOnAnExistingTopicGivesWhatPreviewGives() throws IOException {
        TestFeed feed = new TestFeed(
                "lines",
                TestFeed.PLAIN.replace("500ms", "1h")
                        + "input: text\nbatch: {max-tokens: 32}\ntopics: {sentences: raw-lines}");
        WindowIT.createTopic(feed, new NewTopic("raw-lines", 1, (short) 1));
        List<String> lines = IntStream.range(0, 40)
                .mapToObj(i -> "café" + " and a lamp".repeat(i % 7))
                .toList();
        try (Child run = feed.run();
                RawProducer producer = new RawProducer(feed)) {
            lines.forEach(line -> producer.value(line.getBytes(UTF_8)));
            producer.marker(Marker.END).flush();
            Child preview = Batchfeed.start(
                    "preview", feed.write("lines.txt", String.join("\n", lines)), "--config", feed.file(), "--json");
            List<JsonNode> fed = tensors(feed.command("tail", "--json", "--until-end"));
            assertThat(fed).hasSizeGreaterThan(5).isEqualTo(tensors(preview));
            assertThat(run.stop()).isZero();
        }
    }

    private static List<JsonNode> tensors(Child command) throws IOException {
        List<JsonNode> tensors = new ArrayList<>();
        for (String line : command.succeeds().out().lines().toList()) {
            tensors.add(new ObjectMapper().readTree(line).required("tensors"));
        }
        return tensors;
    }

    private static void postAndDecode(String name, Endpoints endpoints) throws Exception {
        TestFeed feed = new TestFeed(name, TestFeed.PLAIN, endpoints);
        try (Child run = feed.run();
                RawProducer producer = new RawProducer(feed);
                TopicScan scan = new TopicScan(feed.cluster());
                CachedSchemaRegistryClient confluent = new CachedSchemaRegistryClient(endpoints.registry(), 10)) {
            AvroSchema schema = new AvroSchema(Files.readString(Workspace.ROOT.resolve("schemas/Sentence.avsc")));
            int id = confluent.register(name + ".sentences-value", schema);
            assertThat(confluent.getId(name + ".sentences-value", schema)).isEqualTo(id);
            assertThat(confluent
                            .getLatestSchemaMetadata(name + ".sentences-value")
                            .getId())
                    .isEqualTo(id);
            ByteArrayOutputStream value = new ByteArrayOutputStream();
            value.write(ByteBuffer.allocate(5).putInt(1, id).array());
            new GenericDatumWriter<>(schema.rawSchema())
                    .write(
                            new GenericRecordBuilder(schema.rawSchema())
                                    .set("id", "theirs")
                                    .set("text", "a lamp")
                                    .build(),
                            EncoderFactory.get().directBinaryEncoder(value, null));
            producer.value(value.toByteArray())
                    .value(WireFormat.frame(4242, new byte[1]))
                    .marker(Marker.END)
                    .flush();
            feed.batchesUntilEnd(1);

            List<byte[]> values = new ArrayList<>();
            scan.all(name + ".batches", record -> values.add(record.value()));
            byte[] framed = values.stream().filter(Objects::nonNull).findFirst().orElseThrow();
            AvroSchema writer =
                    (AvroSchema) confluent.getSchemaById(ByteBuffer.wrap(framed).getInt(1));
            GenericRecord batch = new GenericDatumReader<GenericRecord>(writer.rawSchema())
                    .read(null, DecoderFactory.get().binaryDecoder(framed, 5, framed.length - 5, null));
            assertThat(batch.get("ids")).hasToString("[theirs]");
            assertThat(batch.get("tensors").toString()).contains("input_ids", "attention_mask");
            assertThat(feed.rejectedSoFar())
                    .extracting(Rejected::reason)
                    .singleElement()
                    .asString()
                    .contains("no schema 4242");
            assertThat(run.stop()).isZero();
        }
    }
}
