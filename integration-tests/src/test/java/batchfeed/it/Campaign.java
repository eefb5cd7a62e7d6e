package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import batchfeed.protocol.Marker;
import batchfeed.status.HistoryReader;
import batchfeed.stream.StageStatus;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Does one fault after another to a feed while sentences flow, then audits everything that the feed wrote. */
final class Campaign implements AutoCloseable {
    /** About how long a fault and its recovery take; it paces the flow. */
    private static final int SECONDS_A_FAULT = 12;

    private static final Duration AUDIT_PATIENCE = Child.PATIENCE.dividedBy(3);

    private final Rig rig;
    private final Traffic traffic;
    private final Random random;
    private final List<String> notes = new ArrayList<>();
    private final Disk disk;
    private final boolean staged;
    private Audit audit;
    private int rate;

    /** @param fillable whether the brokers get a disk of their own, which takes root */
    Campaign(String name, Rig.Layout layout, Map<String, String> kafkaSettings, long seed, boolean fillable)
            throws IOException {
        disk = fillable ? Disk.inMemory(Workspace.folder(name)) : null;
        rig = new Rig(name, layout, kafkaSettings);
        traffic = new Traffic(rig.feed, seed);
        random = new Random(seed);
        staged = layout.staged();
        audit = Audit.of(rig.feed);
    }

    /** Gives what the audit found wrong. The seed fixes the sentences and the choices; the timing is the machine's. */
    List<String> run(List<Fault> faults, int sentences) throws IOException {
        rate = Math.max(200, sentences / faults.size() / SECONDS_A_FAULT);
        traffic.rate(rate);
        rig.awaitBatches();
        for (Fault fault : faults) {
            rig.supervise();
            Instant start = Instant.now();
            inflict(fault);
            traffic.rate(rate);
            if (random.nextInt(4) == 0) {
                traffic.marker(random.nextBoolean() ? Marker.END : Marker.FLUSH);
            }
            rig.awaitReady();
            rig.awaitBatches();
            System.out.printf(
                    Locale.ROOT,
                    "%s: over after %.1f s, %,d sent %s%n",
                    fault,
                    Duration.between(start, Instant.now()).toMillis() / 1e3,
                    traffic.sent(),
                    notes);
            notes.clear();
        }
        traffic.rate(0);
        traffic.sentences(Math.max(0, sentences - traffic.sent()));
        traffic.flush();
        List<String> violations = audit(faults.size());
        assertThat(audit.sentences()).isGreaterThanOrEqualTo(sentences);
        return violations;
    }

    /** Publishes the first batch again, as a feed without transactions would, and gives what the audit says then. */
    List<String> repeatABatch() throws InterruptedException, ExecutionException {
        String topic = rig.feed.config().topics().batches();
        try (KafkaConsumer<byte[], byte[]> consumer = rig.cluster().consumer();
                KafkaProducer<byte[], byte[]> producer = rig.cluster().producer(Map.of(), Map.of())) {
            consumer.assign(List.of(new TopicPartition(topic, 0)));
            consumer.seekToBeginning(consumer.assignment());
            // A window that closes with all its rows held back writes only its progress.
            ConsumerRecord<byte[], byte[]> first = Stream.generate(() -> consumer.poll(Child.PATIENCE))
                    .flatMap(records -> records.records(new TopicPartition(topic, 0)).stream())
                    .filter(record -> record.value() != null)
                    .findFirst()
                    .orElseThrow();
            producer.send(new ProducerRecord<>(topic, 0, first.key(), first.value(), first.headers()))
                    .get();
        }
        traffic.marker(Marker.END);
        traffic.flush();
        audit.catchUp(AUDIT_PATIENCE, rig::supervise);
        return audit.violations();
    }

    private List<String> audit(int faults) {
        audit.catchUp(AUDIT_PATIENCE, rig::supervise);
        if (audit.violations().isEmpty()) {
            rig.awaitSupervised("no open window", () -> !rig.hasOpenWindow());
            rig.awaitSupervised(
                    "no open transaction", () -> rig.openTransactions().isEmpty());
            // Whatever a copy still held in secret would come out before this end.
            traffic.marker(Marker.END);
            traffic.flush();
            audit.catchUp(AUDIT_PATIENCE, rig::supervise);
        }
        if (audit.violations().isEmpty()) {
            try (HistoryReader stored =
                    new HistoryReader(rig.cluster(), rig.feed.config().topics())) {
                await("a history that counts each batch once")
                        .atMost(AUDIT_PATIENCE)
                        .until(() -> stored.history().total().batches() == audit.batches());
            }
        }
        if (staged && audit.violations().isEmpty()) {
            checkStages();
        }
        System.out.printf(
                Locale.ROOT,
                "%s: %d faults, %,d sentences, %,d batches, %d violations; copies that gave up: %s%n",
                rig.feed.config().name(),
                faults,
                audit.sentences(),
                audit.batches(),
                audit.violations().size(),
                rig.exits);
        return audit.violations();
    }

    /** What went into no batch and no reject is still held; and every stage has had work. */
    private void checkStages() {
        Map<String, Long> counts = audit.ledger().counts();
        System.out.println(counts + ", waiting " + audit.ledger().waiting());
        assertThat(counts)
                .containsKeys(
                        "joined",
                        "rejected as held-out",
                        "rejected as duplicate",
                        "drawn from replay",
                        "drawn from " + StagedTraffic.POOL);
        await().atMost(AUDIT_PATIENCE).untilAsserted(() -> {
            StageStatus held = StageStatus.read(rig.cluster(), rig.feed.config());
            assertThat(held.waiting()).isEqualTo(audit.ledger().waiting());
            assertThat(held.pools())
                    .filteredOn(pool -> pool.name().equals(StagedTraffic.POOL))
                    .extracting(StageStatus.PoolStatus::size)
                    .containsExactly(counts.get("pooled"));
        });
    }

    private void inflict(Fault fault) throws IOException {
        switch (fault) {
            case KILL_BUFFERING -> {
                traffic.rate(100);
                rig.awaitSupervised("an open window", rig::hasOpenWindow);
                replace(anyCopy());
            }
            case KILL_CLOSING -> {
                catchAClose();
                replace(anyCopy());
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
                replace(anyCopy());
            }
            case KILL_RESTORING -> killWhileRestoring();
            case PAUSE_COPY -> {
                catchAClose();
                pause(List.of(anyCopy()));
            }
            case COPY_JOINS -> rig.startCopy();
            case COPY_LEAVES -> {
                stop(anyCopy());
                if (rig.copies.isEmpty()) {
                    rig.startCopy();
                }
            }
            case WIPE_STATE -> {
                int copies = rig.copies.size();
                List.copyOf(rig.copies).forEach(rig::kill);
                FileUtils.deleteDirectory(rig.stateFolder().toFile());
                IntStream.range(0, copies).forEach(copy -> rig.startCopy());
            }
            case FORGET_OFFSETS -> {
                int copies = rig.copies.size();
                List.copyOf(rig.copies).forEach(this::stop);
                rig.deleteGroup();
                IntStream.range(0, copies).forEach(copy -> rig.startCopy());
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
                        + List.of("unnumbered", "intake", "admitted").get(random.nextInt(staged ? 3 : 1))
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
    }

    private void fillDisk() {
        disk.fill();
        traffic.rate(Math.max(rate, 2000));
        rig.awaitSupervised(
                "a broker that cannot write",
                () -> !rig.brokers.nodes().stream().allMatch(Child::isAlive));
        disk.makeRoom();
        rig.brokers.restartAll();
    }

    /** Only sentences that are in batches already are cut off, so that the audit knows what is due. */
    private void cutSentences() throws IOException {
        settle();
        traffic.sentences(4000);
        settle();
        int copies = rig.copies.size();
        List.copyOf(rig.copies).forEach(random.nextBoolean() ? rig::kill : this::stop);
        audit.inputWasCut(
                0, rig.brokers.restartWithout(rig.feed.config().topics().sentences(), 200));
        boolean regrown = random.nextBoolean();
        notes.add(regrown ? "grown back before the start" : "still short at the start");
        traffic.sentences(regrown ? 4000 : 0);
        traffic.flush();
        IntStream.range(0, copies).forEach(copy -> rig.startCopy());
        rig.awaitReady();
        traffic.sentences(4000);
    }

    /** The feed must refuse to start, and work again after the command that it names. */
    private void cutWritten(String log) throws IOException {
        traffic.mislabelled();
        settle();
        int copies = rig.copies.size();
        List.copyOf(rig.copies).forEach(this::stop);
        String topic = rig.feed.config().name() + "." + log;
        rig.brokers.restartWithout(topic, 1 + random.nextInt(5));
        Child attempt = rig.startCopy();
        await().atMost(Child.PATIENCE).until(() -> attempt.isReady() || !attempt.isAlive());
        // Kafka Streams purges what it has read of a repartition topic, and the loss of that is none.
        if (attempt.isReady() && log.endsWith("repartition")) {
            notes.add("purged already");
            stop(attempt);
        } else {
            rig.copies.remove(attempt);
            assertThat(attempt.exitsWith(1).err()).contains(topic + " has lost", "reset --keep-sentences");
            audit.close();
            rig.feed.command("reset", "--keep-sentences", "--yes").succeeds();
            rig.startCopy().awaitReady();
            copies--;
            audit = Audit.of(rig.feed);
        }
        IntStream.range(0, copies).forEach(copy -> rig.startCopy());
    }

    /** Stops the flow, and audits all that was posted. */
    private void settle() {
        traffic.rate(0);
        traffic.flush();
        audit.catchUp(AUDIT_PATIENCE, rig::supervise);
        assertThat(audit.violations()).isEmpty();
    }

    private void killWhileRestoring() {
        int copies = rig.copies.size();
        List.copyOf(rig.copies).forEach(rig::kill);
        Child restoring = rig.startCopy();
        await().atMost(Child.PATIENCE)
                .pollInterval(Duration.ofMillis(10))
                .until(() -> !restoring.isAlive() || restoring.err().contains("to PARTITIONS_ASSIGNED"));
        rig.kill(restoring);
        notes.add(restoring.isReady() ? "just after the restore" : "before it was ready");
        IntStream.range(0, copies).forEach(copy -> rig.startCopy());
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
        await("a copy that misses the registry").atMost(Child.PATIENCE).until(() -> registryComplaints() > before);
        Rig.pass(Duration.ofSeconds(2));
        rig.startRegistry();
    }

    private long registryComplaints() {
        return List.copyOf(rig.copies).stream()
                .flatMap(copy -> copy.err().lines())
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

    private Child anyCopy() {
        return rig.copies.get(random.nextInt(rig.copies.size()));
    }

    private void stop(Child copy) {
        rig.copies.remove(copy);
        assertThat(copy.stop()).as("the status after SIGTERM").isZero();
    }

    private void replace(Child copy) {
        rig.kill(copy);
        rig.startCopy();
    }

    @Override
    public void close() {
        traffic.close();
        audit.close();
        rig.close();
        if (disk != null) {
            disk.close();
        }
    }
}
