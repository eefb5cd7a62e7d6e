package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import batchfeed.protocol.Marker;
import batchfeed.status.FeedStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalStackIT {
    @Test
    void upKilledThreeTimesWhileSentencesFlowDeliversEachOnce() throws IOException {
        Up stack = new Up("local", "task: classification\nlabels: " + Traffic.LABELS + "\nwindow: {sentences: 1000}");
        TestFeed feed = stack.feed;
        int port = stack.port;
        Child up = stack.start(Workspace.folder("local")).awaitReady();
        try (Traffic traffic = new Traffic(feed, 1)) {
            traffic.rate(1500);
            for (int kills = 0; kills < 3; kills++) {
                awaitNewBatches(feed, up);
                up.kill();
                Instant restart = Instant.now();
                up = stack.start(Workspace.folder("local")).awaitReady();
                awaitNewBatches(feed, up);
                System.out.println("up: new batches "
                        + Duration.between(restart, Instant.now()).toMillis() + " ms after the restart");
            }
            traffic.rate(0);
            traffic.marker(Marker.END);
            traffic.flush();
            try (Audit audit = Audit.of(feed)) {
                audit.catchUp(Child.PATIENCE, () -> {});
                assertThat(audit.violations()).isEmpty();
                assertThat(audit.sentences()).isEqualTo(traffic.sent());
            }

            Child second =
                    Batchfeed.start("up", "--data", Workspace.folder("local"), "--port", 0, "--registry-port", 0);
            assertThat(second.exitsWith(1).err()).hasLineCount(1).contains("in use by another");
            Child third = Batchfeed.start(
                    "up", "--data", Workspace.folder("elsewhere"), "--port", port, "--registry-port", 0);
            assertThat(third.exitsWith(1).err()).hasLineCount(1).contains("port " + port + " is in use");
            assertThat(up.stop()).isZero();
        } finally {
            up.close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"run", "tail", "status"})
    void noBrokerIsOneLine(String command) {
        String nowhere = Workspace.HOST + ":" + Workspace.freePort();
        TestFeed feed = new TestFeed("nowhere", TestFeed.PLAIN, new Endpoints(nowhere, "http://" + nowhere));
        assertThat(feed.command(command).exitsWith(1).err()).hasLineCount(1).contains("no Kafka broker at " + nowhere);
    }

    @Test
    void noRegistryIsOneLine() {
        String nowhere = "http://" + Workspace.HOST + ":" + Workspace.freePort();
        TestFeed feed = new TestFeed(
                "unregistered", TestFeed.PLAIN, new Endpoints(Endpoints.shared().bootstrap(), nowhere));
        assertThat(feed.command("run").exitsWith(1).err())
                .hasLineCount(1)
                .contains("no schema registry answers at " + nowhere);
    }

    @Test
    void theArchiveRunsTheDemoInAnotherFolder() {
        String release = "batchfeed-" + System.getProperty("batchfeed.version");
        Path folder = Workspace.folder("unpacked here");
        Path archive = Workspace.ROOT.resolve("streams-app/target/" + release + ".tar.gz");
        new Child("tar", new ProcessBuilder("tar", "-xzf", archive.toString(), "-C", folder.toString())).succeeds();
        Child demo = Batchfeed.start(folder.resolve(release + "/bin/batchfeed"), Map.of(), List.of("demo"));
        assertThat(demo.succeeds().out()).contains("[CLS]", "padding");
    }

    private static void awaitNewBatches(TestFeed feed, Child up) {
        long before = FeedStatus.read(feed.cluster(), feed.config()).batches();
        up.awaitWhileAlive(() -> FeedStatus.read(feed.cluster(), feed.config()).batches() > before);
    }

    @Test
    void aFullDiskIsNamedAtEveryStartAndUpGoesOnWhenThereIsRoom() throws IOException {
        Assumptions.assumeTrue(Disk.canMount("up on a full disk"));
        Up up = new Up("full", "task: classification\nlabels: " + Traffic.LABELS + "\nwindow: {sentences: 1000}");
        try (Disk disk = Disk.inMemory(Workspace.folder("full"));
                Child first = up.start(disk.folder()).awaitReady();
                Traffic traffic = new Traffic(up.feed, 1)) {
            traffic.rate(1500);
            awaitNewBatches(up.feed, first);
            disk.fill();
            String named = "the disk that holds " + disk.folder() + " is full";
            assertThat(first.exitsWith(1).err()).contains(named);
            assertThat(up.start(disk.folder()).exitsWith(1).err())
                    .contains(named)
                    .doesNotContain("Exception");

            disk.makeRoom();
            traffic.rate(0);
            try (Child again = up.start(disk.folder()).awaitReady();
                    Audit audit = Audit.of(up.feed)) {
                traffic.marker(Marker.END);
                traffic.flush();
                audit.catchUp(Child.PATIENCE, () -> assertThat(again.isAlive()).isTrue());
                assertThat(audit.violations()).isEmpty();
                assertThat(audit.sentences()).isEqualTo(traffic.sent());
            }
        }
    }

    @Test
    void aStopWhileUpStartsIsClean() {
        Path data = Workspace.folder("stopped early");
        try (Child up = new Up("early", TestFeed.PLAIN).start(data)) {
            await().atMost(Child.PATIENCE)
                    .pollInterval(Duration.ofMillis(5))
                    .until(() -> Files.exists(data.resolve("lock")));
            assertThat(up.stop()).isZero();
            assertThat(up.err()).isEmpty();
        }
    }
}
