package batchfeed.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import batchfeed.admin.FeedTopics;
import batchfeed.kafka.TopicScan;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class PostIT {
    private static final int LINES = 5000;

    @Test
    void aPostThatIsKilledAndThenStoppedResumesWithoutLossOrRepeat() {
        TestFeed feed = new TestFeed("post-resume", TestFeed.PLAIN + "input: text\n");
        FeedTopics.provision(feed.cluster(), feed.config(), "encoding", List.of(), "fingerprint");
        List<String> lines =
                IntStream.range(0, LINES).mapToObj(i -> "line " + i).toList();
        Path file = feed.write("lines.txt", String.join("\n", lines));
        try (Child post = feed.command("post", file, "--end", "--epochs", "forever")) {
            post.awaitWhileAlive(() -> offsets(feed) > 4 * LINES).kill();
        }
        long afterKill = offsets(feed);
        try (Child post = feed.command("post", file, "--end", "--epochs", "forever", "--resume")) {
            post.awaitWhileAlive(() -> offsets(feed) > afterKill + LINES).stop();
            assertThat(post.err()).contains("stopped; posted", "--resume");
        }
        int epochs = Math.toIntExact(offsets(feed) / LINES + 1);
        assertThat(feed.command("post", file, "--end", "--epochs", epochs, "--resume")
                        .succeeds()
                        .err())
                .contains("resuming after");

        await().atMost(Child.PATIENCE).untilAsserted(() -> {
            AtomicInteger seen = new AtomicInteger();
            try (TopicScan scan = new TopicScan(feed.cluster())) {
                scan.all(feed.config().topics().sentences(), record -> {
                    int place = seen.getAndIncrement() % (LINES + 1);
                    String value = record.value() == null ? "marker" : new String(record.value(), UTF_8);
                    if (!value.equals(place == LINES ? "marker" : lines.get(place))) {
                        throw new IllegalStateException(value + " is at place " + place + " of its epoch");
                    }
                });
            }
            assertThat(seen).hasValue(epochs * (LINES + 1));
        });
    }

    @Test
    void aSlowPipeReachesTheFeedBesideAnotherPost() throws IOException {
        TestFeed feed = new TestFeed("post-slow", TestFeed.PLAIN);
        Path pipe = feed.file().resolveSibling("pipe.jsonl");
        new Child("mkfifo", new ProcessBuilder("mkfifo", pipe.toString())).succeeds();
        try (Child run = feed.run();
                Child slow = feed.command("post", pipe, "--end")) {
            try (Writer typist = Files.newBufferedWriter(pipe)) {
                typist.write("{\"id\": \"slow\", \"text\": \"hello\"}\n");
                typist.flush();
                assertThat(TestFeed.ids(feed.batchesHolding(1))).containsExactly("slow");
                feed.command("post", "-", "--format", "csv")
                        .typing("id,text\nother,hello\n")
                        .succeeds();
                assertThat(TestFeed.ids(feed.batchesHolding(2))).containsExactly("slow", "other");
            }
            assertThat(slow.succeeds().err()).contains("posted 1 sentence and 1 end marker");
            assertThat(run.isAlive()).isTrue();
        }
    }

    @Test
    void aBadLineAndANewLabelAreMendedWithoutLosingOrRepeatingASentence() {
        TestFeed feed = new TestFeed("post-mend", "task: classification\nlabels: labels.txt\n");
        feed.write("labels.txt", "old\n");
        Path file = feed.write("data.csv", "id,text,label\n1,a,old\n2,b,new\n3,c,d,old\n4,e,old\n");
        try (Child run = feed.run()) {
            assertThat(feed.command("post", file, "--end").exitsWith(1).err())
                    .contains("sentence 2 has the label 'new'", "data.csv:4: the row has 4 cells", "posted 2 sentences")
                    .hasLineCount(2);
            feed.write("data.csv", "id,text,label\n1,a,old\n2,b,new\n3,\"c,d\",old\n4,e,old\n");
            feed.command("post", file, "--end", "--resume").succeeds();
            assertThat(TestFeed.ids(feed.batchesUntilEnd(1))).containsExactlyInAnyOrder("1", "3", "4");
            run.stop();
        }
        Batchfeed.start(Map.of(), List.of("vocab", file, "--config", feed.file(), "--extend"))
                .succeeds();
        try (Child run = feed.run()) {
            feed.command("post", "--from-rejected").succeeds();
            feed.command("post", "--from-rejected", "--end").succeeds();
            assertThat(TestFeed.ids(feed.batchesUntilEnd(2))).containsExactlyInAnyOrder("1", "2", "3", "4");
            run.stop();
        }
        TestFeed second = new TestFeed(
                "post-second", "task: classification\nlabels: [old, new]\ntopics: {sentences: post-mend.sentences}\n");
        try (Child run = second.run()) {
            assertThat(TestFeed.ids(second.batchesUntilEnd(2))).containsExactlyInAnyOrder("1", "2", "3", "4");
            run.stop();
        }
    }

    @Test
    void aPipeGoesOnAfterKafkaHasForgottenItsTransactionalId() throws Exception {
        String forgetful =
                "transactional.id.expiration.ms=1000\ntransaction.remove.expired.transaction.cleanup.interval.ms=200";
        try (Brokers brokers = new Brokers("post-idle", 1, "PLAINTEXT", forgetful).awaitStarted()) {
            TestFeed feed = new TestFeed(
                    "post-idle",
                    TestFeed.PLAIN + "input: text\n",
                    new Endpoints(brokers.bootstrap(), Endpoints.shared().registry()));
            FeedTopics.provision(feed.cluster(), feed.config(), "encoding", List.of(), "fingerprint");
            Path pipe = feed.file().resolveSibling("pipe.txt");
            new Child("mkfifo", new ProcessBuilder("mkfifo", pipe.toString())).succeeds();
            try (Child post = feed.command("post", pipe, "--end");
                    Admin admin = feed.cluster().admin()) {
                try (Writer typist = Files.newBufferedWriter(pipe)) {
                    for (String line : List.of("one", "two")) {
                        typist.write(line + "\n");
                        typist.flush();
                        post.awaitWhileAlive(() -> values(feed).contains(line));
                        await().atMost(Child.PATIENCE)
                                .until(() ->
                                        admin.listTransactions().all().get().isEmpty());
                    }
                }
                post.succeeds();
            }
            await().atMost(Child.PATIENCE)
                    .untilAsserted(() -> assertThat(values(feed)).containsExactly("one", "two", "marker"));
        }
    }

    @Test
    void standardInputCannotBeResumed() {
        assertThat(new TestFeed("post-stdin", TestFeed.PLAIN)
                        .command("post", "-", "--resume")
                        .exitsWith(2)
                        .err())
                .contains("standard input");
    }

    @Test
    void aDryRunEscapesWhatCouldSteerTheTerminal() {
        assertThat(Batchfeed.start("post", "-", "--format", "text", "--dry-run")
                        .typing("é\u009b2J\u202e\u2028🙂\n")
                        .succeeds()
                        .out())
                .isEqualTo("{\"text\":\"é\\u009B2J\\u202E\\u2028🙂\"}\n");
    }

    @Test
    void aMistypedOptionDoesNotShowThePasswordInItsUrl() {
        assertThat(Batchfeed.start("post", "--registri=https://me:hunter2@localhost")
                        .exitsWith(2)
                        .err())
                .contains("https://***@localhost")
                .doesNotContain("hunter2");
    }

    private static List<String> values(TestFeed feed) {
        List<String> values = new ArrayList<>();
        try (TopicScan scan = new TopicScan(feed.cluster())) {
            scan.all(
                    feed.config().topics().sentences(),
                    record -> values.add(record.value() == null ? "marker" : new String(record.value(), UTF_8)));
        }
        return values;
    }

    /** The offsets that the sentences topic has used, committed or not. */
    private static long offsets(TestFeed feed) {
        TopicPartition partition = new TopicPartition(feed.config().topics().sentences(), 0);
        try (Admin admin = feed.cluster().admin()) {
            return feed.cluster()
                    .await(
                            admin.listOffsets(Map.of(partition, OffsetSpec.latest()))
                                    .partitionResult(partition),
                            "count")
                    .offset();
        }
    }
}
