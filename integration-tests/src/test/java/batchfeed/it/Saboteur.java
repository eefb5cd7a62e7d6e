package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import batchfeed.protocol.Marker;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;

/** Does each {@link Fault} to a campaign's rig, and what an operator would do about it. */
final class Saboteur {
    private static final int MOST_INSTANCES = 2;

    private final Campaign campaign;
    private final Rig rig;
    private final Traffic traffic;
    private final Disk disk;
    private final Random random;
    private final List<String> notes = new ArrayList<>();

    Saboteur(Campaign campaign, Disk disk, Random random) {
        this.campaign = campaign;
        this.rig = campaign.rig;
        this.traffic = campaign.traffic;
        this.disk = disk;
        this.random = random;
    }

    /** Gives notes on how the fault fell. It may leave the flow at another rate. */
    List<String> inflict(Fault fault) throws IOException {
        notes.clear();
        switch (fault) {
            case KILL_BUFFERING -> {
                traffic.rate(100);
                rig.awaitSupervised("an open window", rig::hasOpenWindow);
                replace(anyInstance());
            }
            case KILL_CLOSING -> {
                catchAClose();
                replace(anyInstance());
            }
            case KILL_IDLE_CLOSING -> {
                traffic.rate(0);
                traffic.marker(Marker.FLUSH);
                rig.awaitSupervised("no open window", () -> !rig.hasOpenWindow());
                traffic.sentences(Rig.WINDOW_SENTENCES / 2);
                notes.add(
                        rig.awaitUncommittedBatches()
                                ? "aimed at an open transaction"
                                : "no open transaction was seen");
                replace(anyInstance());
            }
            case KILL_RESTORING -> killWhileRestoring();
            case PAUSE_INSTANCE -> {
                catchAClose();
                pause(List.of(anyInstance()));
            }
            case INSTANCE_JOINS -> {
                if (rig.instances.size() >= MOST_INSTANCES) {
                    rig.stop(anyInstance());
                }
                rig.startInstance();
            }
            case INSTANCE_LEAVES -> {
                rig.stop(anyInstance());
                if (rig.instances.isEmpty()) {
                    rig.startInstance();
                }
            }
            case WIPE_STATE -> {
                int instances = rig.instances.size();
                List.copyOf(rig.instances).forEach(rig::kill);
                FileUtils.deleteDirectory(rig.stateFolder().toFile());
                IntStream.range(0, instances).forEach(instance -> rig.startInstance());
            }
            case FORGET_OFFSETS -> {
                int instances = rig.instances.size();
                List.copyOf(rig.instances).forEach(rig::stop);
                rig.deleteGroup();
                IntStream.range(0, instances).forEach(instance -> rig.startInstance());
            }
            case KILL_TRAINER -> {
                rig.awaitSupervised("a trainer with steps to lose", rig.trainer::isPastACheckpoint);
                notes.add(rig.trainer.kill() + " steps lost");
                rig.trainer.start();
            }
            case KILL_BROKERS -> {
                catchAClose();
                rig.brokers.restartAll();
            }
            case PAUSE_BROKERS -> {
                catchAClose();
                pause(rig.brokers.nodes());
            }
            case LOSE_ONE_BROKER -> loseOneBroker();
            case REGISTRY_DOWN -> takeRegistryDown();
            case FILL_DISK -> fillDisk();
            case CUT_SENTENCES -> cutSentences();
            case CUT_BATCHES -> cutWritten("batches");
            case CUT_REJECTED -> cutWritten("rejected");
            case CUT_WINDOW_CHANGELOG -> cutWritten("batchfeed-window-changelog");
            case CUT_SEQUENCE_CHANGELOG -> cutWritten("batchfeed-sequence-changelog");
            case CUT_REPARTITION ->
                cutWritten("batchfeed-"
                        + List.of("unnumbered", "intake", "admitted")
                                .get(random.nextInt(rig.feed.config().stages().anyIsOn() ? 3 : 1))
                        + "-repartition");
            case CUT_INTAKE_CHANGELOG -> cutWritten("batchfeed-intake-changelog");
            case CUT_POOLS_CHANGELOG -> cutWritten("batchfeed-pools-changelog");
            case ABORTED_TRANSACTION -> traffic.transactions(300);
            case POISON -> traffic.poison();
            case ODD_TIMESTAMPS -> {
                traffic.stamped(Instant.now().minus(Duration.ofDays(365)), 50);
                traffic.stamped(Instant.now().plus(Duration.ofDays(365)), 50);
                traffic.stamped(Instant.EPOCH, 50);
            }
        }
        return List.copyOf(notes);
    }

    private void fillDisk() {
        disk.fill();
        traffic.rate(2000);
        rig.awaitSupervised(
                "a broker that cannot write",
                () -> !rig.brokers.nodes().stream().allMatch(Child::isAlive));
        disk.makeRoom();
        rig.brokers.restartAll();
    }

    /** Only sentences that are in batches already are cut off, so that the audit knows what is due. */
    private void cutSentences() throws IOException {
        campaign.settle();
        traffic.sentences(4000);
        campaign.settle();
        int instances = rig.instances.size();
        List.copyOf(rig.instances).forEach(random.nextBoolean() ? rig::kill : rig::stop);
        campaign.audit()
                .inputWasCut(
                        0, rig.brokers.restartWithout(rig.feed.config().topics().sentences(), 200));
        boolean regrown = random.nextBoolean();
        notes.add(regrown ? "grown back before the start" : "still short at the start");
        traffic.sentences(regrown ? 4000 : 0);
        traffic.flush();
        IntStream.range(0, instances).forEach(instance -> rig.startInstance());
        rig.awaitReady();
        traffic.sentences(4000);
    }

    /** The feed must refuse to start, and work again after the command that it names. */
    private void cutWritten(String log) throws IOException {
        traffic.mislabelled();
        campaign.settle();
        campaign.checkTrainer();
        int instances = rig.instances.size();
        List.copyOf(rig.instances).forEach(rig::stop);
        String topic = rig.feed.config().name() + "." + log;
        rig.brokers.restartWithout(topic, 1 + random.nextInt(5));
        Child attempt = rig.startInstance();
        await().atMost(Child.PATIENCE).until(() -> attempt.isReady() || !attempt.isAlive());
        // Kafka Streams purges what it has read of a repartition topic, and the loss of that is none.
        if (attempt.isReady() && log.endsWith("repartition")) {
            notes.add("purged already");
            rig.stop(attempt);
        } else {
            rig.instances.remove(attempt);
            assertThat(attempt.exitsWith(1).err()).contains(topic + " has lost", "reset --keep-sentences");
            campaign.audit().close();
            rig.feed.command("reset", "--keep-sentences", "--yes").succeeds();
            rig.startInstance().awaitReady();
            instances--;
            campaign.startOver();
        }
        IntStream.range(0, instances).forEach(instance -> rig.startInstance());
    }

    private void killWhileRestoring() {
        int instances = rig.instances.size();
        List.copyOf(rig.instances).forEach(rig::kill);
        Child restoring = rig.startInstance();
        await().atMost(Child.PATIENCE)
                .pollInterval(Duration.ofMillis(10))
                .until(() -> !restoring.isAlive() || restoring.err().contains("to PARTITIONS_ASSIGNED"));
        rig.kill(restoring);
        notes.add(restoring.isReady() ? "just after the restore" : "before it was ready");
        IntStream.range(0, instances).forEach(instance -> rig.startInstance());
    }

    private void loseOneBroker() {
        rig.awaitSupervised("replicas in sync", rig::replicasInSync);
        catchAClose();
        int node = random.nextInt(rig.brokers.nodes().size());
        rig.brokers.nodes().get(node).kill();
        rig.awaitBatches();
        rig.brokers.restart(node);
        rig.awaitSupervised("replicas in sync", rig::replicasInSync);
    }

    private void takeRegistryDown() {
        Runnable post = traffic.underNewSchema(100);
        long before = registryComplaints();
        rig.stopRegistry();
        post.run();
        await("an instance that misses the registry").atMost(Child.PATIENCE).until(() -> registryComplaints() > before);
        Rig.pass(Duration.ofSeconds(2));
        rig.startRegistry();
    }

    private long registryComplaints() {
        return List.copyOf(rig.instances).stream()
                .flatMap(instance -> instance.err().lines())
                .filter(line -> line.contains("until the registry answers"))
                .count();
    }

    private void catchAClose() {
        rig.awaitSupervised("a close whose transaction is open", () -> {
            traffic.sentences(Rig.WINDOW_SENTENCES);
            return rig.awaitUncommittedBatches();
        });
    }

    private static void pause(List<Child> processes) {
        processes.forEach(Child::pause);
        Rig.pass(Rig.TIMEOUT.plusSeconds(2));
        processes.forEach(Child::resume);
    }

    private Child anyInstance() {
        return rig.instances.get(random.nextInt(rig.instances.size()));
    }

    private void replace(Child instance) {
        rig.kill(instance);
        rig.startInstance();
    }
}
