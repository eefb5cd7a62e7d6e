package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Keeps the data of {@code up} on an ext4 image, and starts again from a copy of the image, which holds only what had
 * reached the disk. docs/fault-tests.md has its command.
 */
class PowerCutIT {
    private static final int CUTS = Integer.getInteger("powercut.cuts", 0);
    private static final int SENTENCES = Integer.getInteger("powercut.sentences", 100_000);
    /** The launcher of an earlier build, which then makes the data folder that the post goes into. */
    private static final String EARLIER = System.getProperty("powercut.earlier");

    private final Random random = new Random(Long.getLong("powercut.seed", 1));
    private final Up up = new Up(
            "cut", "task: classification\nlabels: " + Traffic.LABELS + "\nwindow: {sentences: 2000, max-wait: 1s}");
    private final Path image = Workspace.folder("power").resolve("disk.img");
    private final Path copy = image.resolveSibling("copy.img");
    private final Path data = Workspace.folder("power/disk").resolve("data");

    @BeforeAll
    static void needsItsOwnCommandAndRoot() {
        if (CUTS == 0) {
            System.out.println(
                    "LEFT OUT: the power cuts, which need root and have their own command in docs/fault-tests.md");
        }
        Assumptions.assumeTrue(CUTS > 0 && Disk.canMount("the power cuts"));
    }

    @Test
    void aCutDuringAPostKeepsAllThatWasPostedAndEveryBatchThatWasRead() throws IOException {
        Path file = corpus(SENTENCES);
        // The first round is cut once the post has ended, and measures how long that takes.
        Duration whole = Duration.ZERO;
        for (int round = 0; round <= CUTS; round++) {
            Map<String, List<Integer>> seen;
            boolean reported;
            Duration moment;
            try (Disk disk = newDisk(EARLIER);
                    Child stack = up.start(data).awaitReady();
                    Witness witness = new Witness();
                    Child post = up.feed.command("post", file, "--end")) {
                witness.readWhile(() -> witness.seen.isEmpty());
                Instant start = Instant.now();
                Instant cut = start.plusMillis((long) (whole.toMillis() * 1.3 * random.nextDouble()));
                witness.readWhile(
                        round == 0 ? post::isAlive : () -> Instant.now().isBefore(cut));
                moment = Duration.between(start, Instant.now());
                whole = round == 0 ? moment : whole;
                reported = !post.isAlive() && post.awaitExit() == 0;
                seen = witness.seen;
                cutPower(stack, disk);
            }
            try (Disk disk = Disk.ofImage(copy, data.getParent());
                    Child stack = up.start(disk.folder().resolve("data")).awaitReady()) {
                try (Witness again = new Witness()) {
                    // The post's open transaction is at the log's end, and hides nothing that was committed.
                    Instant end = Instant.now().plusSeconds(30);
                    again.readWhile(() -> Instant.now().isBefore(end)
                            && seen.keySet().stream()
                                    .anyMatch(topic -> again.of(topic).size()
                                                    < seen.get(topic).size()
                                            || (reported
                                                    && again.of("cut.sentences").size() <= SENTENCES)));
                    seen.forEach((topic, records) -> assertThat(again.of(topic).stream()
                                    .limit(records.size())
                                    .toList()
                                    .equals(records))
                            .as("%s still begins with the %d records that were read", topic, records.size())
                            .isTrue());
                    assertThat(!reported || again.of("cut.sentences").size() == SENTENCES + 1)
                            .as("all that post reported is there")
                            .isTrue();
                }
                finish(stack, file, SENTENCES);
                System.out.printf(
                        Locale.ROOT,
                        "cut %d ms into a post (%s): %,d sentence and %,d batch records had been read, and are kept%n",
                        moment.toMillis(),
                        reported ? "ended" : "running",
                        seen.get("cut.sentences").size(),
                        seen.getOrDefault("cut.batches", List.of()).size());
            }
        }
    }

    @Test
    void aCutDuringAFirstStartLeavesAFolderThatStarts() throws IOException {
        Path file = corpus(100);
        Duration whole = Duration.ZERO;
        for (int round = 0; round <= CUTS; round++) {
            try (Disk disk = newDisk(null);
                    Child stack = up.start(data)) {
                await().atMost(Child.PATIENCE)
                        .pollInterval(Duration.ofMillis(5))
                        .until(() -> Files.exists(data));
                Instant start = Instant.now();
                if (round == 0) {
                    stack.awaitReady();
                    whole = Duration.between(start, Instant.now());
                } else {
                    Rig.pass(Duration.ofMillis((long) (whole.toMillis() * Math.pow(random.nextDouble(), 2))));
                }
                System.out.println(
                        "cut " + Duration.between(start, Instant.now()).toMillis() + " ms into a first start");
                cutPower(stack, disk);
            }
            try (Disk disk = Disk.ofImage(copy, data.getParent());
                    Child stack = up.start(disk.folder().resolve("data")).awaitReady()) {
                finish(stack, file, 100);
            }
        }
    }

    private Disk newDisk(String earlier) throws IOException {
        Files.deleteIfExists(image);
        Disk.format(image);
        if (earlier != null) {
            try (Disk disk = Disk.ofImage(image, data.getParent());
                    Child stack = up.start(Path.of(earlier), disk.folder().resolve("data"))
                            .awaitReady()) {
                assertThat(stack.stop()).isZero();
            }
        }
        return Disk.ofImage(image, data.getParent());
    }

    private void cutPower(Child stack, Disk stillMounted) throws IOException {
        stack.kill();
        assertThat(stillMounted.folder().resolve("lost+found")).exists();
        Files.deleteIfExists(copy);
        Disk.copy(image, copy);
    }

    private void finish(Child stack, Path file, int sentences) throws IOException {
        up.feed.command("post", file, "--end", "--resume").succeeds();
        try (Audit audit = Audit.of(up.feed)) {
            audit.catchUp(
                    Child.PATIENCE,
                    () -> assertThat(stack.isAlive()).as(stack.err()).isTrue());
            assertThat(audit.violations()).isEmpty();
            assertThat(audit.sentences()).isEqualTo(sentences);
        }
    }

    private Path corpus(int sentences) {
        return up.feed.write(
                "corpus.jsonl",
                IntStream.range(0, sentences)
                        .mapToObj(i -> "{\"id\": \"s" + i + "\", \"label\": \"red\", \"text\": \""
                                + "the river lamp ".repeat(1 + i % 12) + i + "\"}\n")
                        .collect(Collectors.joining()));
    }

    /** Reads committed sentences and batches as a trainer would, and keeps a hash of each. */
    private final class Witness implements AutoCloseable {
        final Map<String, List<Integer>> seen = new HashMap<>();
        private final KafkaConsumer<byte[], byte[]> consumer = up.feed.cluster().consumer();

        Witness() {
            consumer.assign(List.of(new TopicPartition("cut.sentences", 0), new TopicPartition("cut.batches", 0)));
            consumer.seekToBeginning(consumer.assignment());
        }

        List<Integer> of(String topic) {
            return seen.getOrDefault(topic, List.of());
        }

        void readWhile(BooleanSupplier condition) {
            await().atMost(Child.PATIENCE)
                    .pollInSameThread()
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> {
                        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(10))) {
                            seen.computeIfAbsent(record.topic(), topic -> new ArrayList<>())
                                    .add(Arrays.hashCode(record.value()));
                        }
                        return !condition.getAsBoolean();
                    });
        }

        @Override
        public void close() {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }
}
