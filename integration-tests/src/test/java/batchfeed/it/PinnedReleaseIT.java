package batchfeed.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.kafka.TopicScan;
import batchfeed.local.LocalStack;
import batchfeed.record.Batch;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Opens what commit 22375ae stored. The script beside the fixture, in resources/release-1, shows how it was made. */
class PinnedReleaseIT {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Path FOLDER = Workspace.folder("release-1");
    private static final Path CORPUS = FOLDER.resolve("corpus.jsonl");
    private static final List<String> ALL = RawProducer.ids("s", 30);

    private static LocalStack stack;

    @BeforeAll
    static void unpack() {
        Path archive = Workspace.ROOT.resolve("integration-tests/src/test/resources/release-1/stored.tar.gz");
        new Child("tar", new ProcessBuilder("tar", "-xzf", archive.toString(), "-C", FOLDER.toString())).succeeds();
        stack = LocalStack.start(FOLDER.resolve("data"), 0, 0);
    }

    @AfterAll
    static void stop() {
        stack.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pinned1", "pinned2"})
    void everythingOpensAndTheFeedGoesOn(String name) throws IOException {
        TestFeed feed = feed(name);
        assertPrintsAsReleased(feed.command("tail", "--json", "--until-idle"), name + ".batches.jsonl");
        assertPrintsAsReleased(feed.command("tail", "--json", "--until-idle", "--rejected"), name + ".rejected.jsonl");
        assertThat(feed.command("status").succeeds().out())
                .contains("holding 2 sentences beside those held back by window.leftover", "2 unknown-label");

        Workspace.write(feed.file(), Files.readString(feed.file()).replace("[red, green]", "[red, green, blue]"));
        movePositionHere(feed);
        try (Child run = feed.run()) {
            assertThat(feed.command("post", CORPUS, "--resume").succeeds().err())
                    .contains("resuming after 24 sentences", "posted 6 sentences");
            feed.command("post", "--from-rejected", "--end").succeeds();

            List<Batch> batches = feed.batchesUntilEnd(1);
            assertThat(TestFeed.ids(batches)).containsExactlyInAnyOrderElementsOf(ALL);
            assertThat(batches).extracting(Batch::fingerprint).containsOnly("b347435401f33aec4be26241");
            assertThat(feed.rejectedSoFar()).hasSize(2);
            assertThat(run.stop()).isZero();
        }
    }

    private static TestFeed feed(String name) throws IOException {
        String keys = Files.readString(FOLDER.resolve(name + ".yaml")).replaceAll("(?m)^(name|tokenizer):.*\n", "");
        return new TestFeed(name, keys, new Endpoints(stack.bootstrap(), stack.registryUrl()));
    }

    /** Later releases may add keys to a line, and nothing else. */
    private static void assertPrintsAsReleased(Child command, String file) throws IOException {
        List<String> released = Files.readAllLines(FOLDER.resolve(file));
        List<String> printed = command.succeeds().out().lines().toList();
        assertThat(printed).hasSameSizeAs(released);
        for (int i = 0; i < released.size(); i++) {
            assertThat(JSON.readTree(printed.get(i)).properties())
                    .containsAll(JSON.readTree(released.get(i)).properties());
        }
    }

    /** A post is known by its file's path, so its position is copied to the key that the release gives today's. */
    private static void movePositionHere(TestFeed feed) throws IOException {
        String topic = feed.config().topics().posts();
        List<byte[]> positions = new ArrayList<>();
        try (TopicScan scan = new TopicScan(feed.cluster());
                KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(
                        Map.of("bootstrap.servers", stack.bootstrap()),
                        new ByteArraySerializer(),
                        new ByteArraySerializer())) {
            scan.all(topic, record -> positions.add(record.value()));
            UUID key = UUID.nameUUIDFromBytes(CORPUS.toRealPath().toString().getBytes(UTF_8));
            feed.cluster()
                    .await(
                            producer.send(new ProducerRecord<>(
                                    topic, key.toString().getBytes(UTF_8), positions.get(positions.size() - 1))),
                            "move the position");
        }
    }
}
