package batchfeed.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import batchfeed.protocol.Marker;
import batchfeed.status.HistoryReader;
import batchfeed.stream.StageStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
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

    /** At full speed, sentences are posted so many at a time, until the feed is this far behind. */
    private static final int CHUNK = 10_000;

    private static final int BACKLOG = 60_000;

    final Rig rig;
    final Traffic traffic;

    private final Instant began = Instant.now();
    private final Instant deadline = began.plus(Duration.ofMinutes(Integer.getInteger("campaign.minutes", 24 * 60)));
    private final Random random;
    private final Saboteur saboteur;
    private final Map<Fault, Integer> done = new EnumMap<>(Fault.class);
    private final Disk disk;
    private Audit audit;

    /** @param fillable whether the brokers get a disk of their own, which takes root */
    Campaign(String name, Rig.Layout layout, Map<String, String> kafkaSettings, long seed, boolean fillable)
            throws IOException {
        disk = fillable ? Disk.inMemory(Workspace.folder(name)) : null;
        rig = new Rig(name, layout, kafkaSettings);
        traffic = new Traffic(rig.feed, seed);
        random = new Random(seed);
        saboteur = new Saboteur(this, disk, random);
        audit = Audit.of(rig.feed);
    }

    /** Gives what the audit found wrong. The seed fixes the sentences and the choices; the timing is the machine's. */
    List<String> run(List<Fault> faults, int sentences) throws IOException {
        atASteadyRate(faults, Math.max(200, sentences / faults.size() / SECONDS_A_FAULT));
        return finish(sentences);
    }

    /** Does each fault as soon as the feed has got over the last. */
    void atASteadyRate(List<Fault> faults, int sentencesASecond) throws IOException {
        traffic.rate(sentencesASecond);
        rig.awaitBatches();
        for (Fault fault : faults) {
            if (goesOn()) {
                inflict(fault, sentencesASecond);
            }
        }
    }

    /** Posts as fast as the feed takes them until there are so many sentences, and spreads the faults evenly over them. */
    void atFullSpeed(List<Fault> faults, int sentences) throws IOException {
        long first = audit.sentences();
        for (int i = 0; i < faults.size() && goesOn(); i++) {
            flowUntil(first + (sentences - first) * (i + 1) / faults.size());
            inflict(faults.get(i), 200);
        }
    }

    /** Posts what is missing of so many sentences, and gives what the audit found wrong. */
    List<String> finish(int sentences) {
        traffic.rate(0);
        traffic.flush();
        audit.comeWithin(BACKLOG, AUDIT_PATIENCE, rig::supervise);
        flowUntil(sentences);
        auditAll();
        System.out.printf(
                Locale.ROOT,
                "%s: %d faults, %,d sentences, %,d batches, %d violations in %d s; instances that gave up: %s%n%s%n",
                rig.feed.config().name(),
                faultsDone(),
                audit.sentences(),
                audit.batches(),
                audit.violations().size(),
                Duration.between(began, Instant.now()).toSeconds(),
                rig.exits,
                done);
        if (audit.violations().isEmpty()) {
            assertThat(Instant.now()).as("the end, by campaign.minutes").isBefore(deadline);
            assertThat(audit.sentences()).isGreaterThanOrEqualTo(sentences);
        }
        return audit.violations();
    }

    Audit audit() {
        return audit;
    }

    /** Stops the flow, and audits all that was posted. */
    void settle() {
        traffic.rate(0);
        traffic.flush();
        audit.catchUp(AUDIT_PATIENCE, rig::supervise);
        assertThat(audit.violations()).isEmpty();
    }

    /** Ends the epoch, at which a trainer saves, and audits its steps. */
    void checkTrainer() {
        if (rig.trainer != null) {
            endEpoch();
            auditTraining();
            assertThat(audit.violations()).isEmpty();
        }
    }

    /** The feed has been reset, and runs again. */
    void startOver() throws IOException {
        if (rig.trainer != null) {
            rig.trainer.startOver(Math.toIntExact(audit.batches()));
        }
        audit = Audit.of(rig.feed);
    }

    /** Ends all processes, and copies the topics, the schemas and the checkpoint. */
    void keepIn(Path folder) throws IOException {
        rig.killAll();
        FileUtils.copyDirectory(Workspace.folder(rig.feed.config().name()).toFile(), folder.toFile());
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
        endEpoch();
        return audit.violations();
    }

    private boolean goesOn() {
        return audit.violations().isEmpty() && Instant.now().isBefore(deadline);
    }

    private void inflict(Fault fault, int sentencesASecond) throws IOException {
        rig.supervise();
        Instant start = Instant.now();
        traffic.rate(sentencesASecond);
        List<String> notes = saboteur.inflict(fault);
        traffic.rate(sentencesASecond);
        if (random.nextInt(4) == 0) {
            traffic.marker(random.nextBoolean() ? Marker.END : Marker.FLUSH);
        }
        rig.awaitReady();
        rig.awaitBatches();
        audit.comeWithin(BACKLOG, AUDIT_PATIENCE, rig::supervise);
        done.merge(fault, 1, Integer::sum);
        System.out.printf(
                Locale.ROOT,
                "%d s, fault %d, %s: over after %.1f s, %,d sentences %s%n",
                Duration.between(began, Instant.now()).toSeconds(),
                faultsDone(),
                fault,
                Duration.between(start, Instant.now()).toMillis() / 1e3,
                audit.sentences(),
                notes);
    }

    private int faultsDone() {
        return done.values().stream().mapToInt(Integer::intValue).sum();
    }

    private void flowUntil(long sentences) {
        while (audit.sentences() < sentences && goesOn()) {
            traffic.sentences(Math.min(CHUNK, sentences - audit.sentences()));
            traffic.flush();
            audit.comeWithin(BACKLOG, AUDIT_PATIENCE, rig::supervise);
        }
    }

    private void endEpoch() {
        traffic.marker(Marker.END);
        traffic.flush();
        audit.catchUp(AUDIT_PATIENCE, rig::supervise);
    }

    /** A trainer that has skipped a batch never gets to as many steps, so this waits for its position. */
    private void auditTraining() {
        Checkpoint checkpoint = rig.trainer.checkpoint;
        rig.awaitSupervised("a checkpoint after the last batch", () -> checkpoint.nextBatch() >= audit.batches());
        audit.checkTraining(checkpoint.checksums());
    }

    private void auditAll() {
        audit.catchUp(AUDIT_PATIENCE, rig::supervise);
        if (audit.violations().isEmpty()) {
            rig.awaitSupervised("no open window", () -> !rig.hasOpenWindow());
            rig.awaitSupervised(
                    "no open transaction", () -> rig.openTransactions().isEmpty());
            // Whatever an instance still held in secret would come out before this end.
            endEpoch();
        }
        if (audit.violations().isEmpty()) {
            try (HistoryReader stored =
                    new HistoryReader(rig.cluster(), rig.feed.config().topics())) {
                await("a history that counts each batch once")
                        .atMost(AUDIT_PATIENCE)
                        .until(() -> stored.history().total().batches() == audit.batches());
            }
        }
        if (rig.feed.config().stages().anyIsOn() && audit.violations().isEmpty()) {
            checkStages();
        }
        if (rig.trainer != null && audit.violations().isEmpty()) {
            auditTraining();
        }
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
                    .containsExactly(Math.min(counts.get("pooled"), StagedTraffic.POOL_SIZE));
        });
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
