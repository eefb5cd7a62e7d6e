package batchfeed.it;

import static batchfeed.it.Fault.ABORTED_TRANSACTION;
import static batchfeed.it.Fault.CUT_BATCHES;
import static batchfeed.it.Fault.CUT_INTAKE_CHANGELOG;
import static batchfeed.it.Fault.CUT_POOLS_CHANGELOG;
import static batchfeed.it.Fault.CUT_REJECTED;
import static batchfeed.it.Fault.CUT_REPARTITION;
import static batchfeed.it.Fault.CUT_SENTENCES;
import static batchfeed.it.Fault.CUT_SEQUENCE_CHANGELOG;
import static batchfeed.it.Fault.CUT_WINDOW_CHANGELOG;
import static batchfeed.it.Fault.FILL_DISK;
import static batchfeed.it.Fault.FORGET_OFFSETS;
import static batchfeed.it.Fault.INSTANCE_JOINS;
import static batchfeed.it.Fault.INSTANCE_LEAVES;
import static batchfeed.it.Fault.KILL_BROKERS;
import static batchfeed.it.Fault.KILL_BUFFERING;
import static batchfeed.it.Fault.KILL_CLOSING;
import static batchfeed.it.Fault.KILL_IDLE_CLOSING;
import static batchfeed.it.Fault.KILL_RESTORING;
import static batchfeed.it.Fault.KILL_TRAINER;
import static batchfeed.it.Fault.ODD_TIMESTAMPS;
import static batchfeed.it.Fault.PAUSE_BROKERS;
import static batchfeed.it.Fault.PAUSE_INSTANCE;
import static batchfeed.it.Fault.POISON;
import static batchfeed.it.Fault.REGISTRY_DOWN;
import static batchfeed.it.Fault.WIPE_STATE;
import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.local.RegistryServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The long campaign: every stage is on, and a Python trainer reads the batches. docs/fault-tests.md has its properties.
 *
 * <p>A reset batches every sentence again, and a crash rebuilds the stages' whole state, so those faults cost more as the
 * feed grows. That is why the cuts come first, most other faults follow at a low rate, and most sentences come last.
 */
class TrainerCampaignIT {
    private static final String NAME = "trained";
    private static final long SEED = Long.getLong("campaign.seed", 1);
    private static final int SENTENCES = Integer.getInteger("campaign.sentences", 10_000_000);
    private static final int ROUNDS = Integer.getInteger("campaign.rounds", 3);
    private static final int SLOW_RATE = 200;
    private static final Path KEPT = Workspace.ROOT.resolve("integration-tests/target/kept-campaign");

    /** The sentences' cut is first: the resets after it leave topics that can be audited again. */
    private static final List<Fault> CUTS = List.of(
            CUT_SENTENCES,
            CUT_REPARTITION,
            CUT_REJECTED,
            CUT_WINDOW_CHANGELOG,
            CUT_SEQUENCE_CHANGELOG,
            CUT_INTAKE_CHANGELOG,
            CUT_POOLS_CHANGELOG,
            CUT_BATCHES);

    private static final List<Fault> HEAVY = List.of(
            KILL_BUFFERING,
            KILL_CLOSING,
            KILL_IDLE_CLOSING,
            KILL_RESTORING,
            PAUSE_INSTANCE,
            INSTANCE_JOINS,
            INSTANCE_LEAVES,
            WIPE_STATE,
            FORGET_OFFSETS,
            KILL_BROKERS,
            PAUSE_BROKERS,
            FILL_DISK);

    private static final List<Fault> HEAVY_AT_FULL_SPEED =
            List.of(KILL_CLOSING, INSTANCE_LEAVES, KILL_BROKERS, PAUSE_BROKERS);

    /** These leave the feed's state as it is. */
    private static final List<Fault> LIGHT = Stream.of(
                    times(5, List.of(KILL_TRAINER)),
                    times(2, List.of(REGISTRY_DOWN)),
                    times(3, List.of(ABORTED_TRANSACTION, POISON, ODD_TIMESTAMPS)))
            .flatMap(List::stream)
            .toList();

    @Test
    @EnabledIfSystemProperty(named = Trainer.PYTHON_PROPERTY, matches = ".+")
    void aTrainerThatIsKilledAndResumedTrainsOnEveryBatchOnce() throws IOException {
        Random random = new Random(SEED);
        List<Fault> slow = new ArrayList<>(CUTS);
        slow.addAll(shuffled(random, times(ROUNDS, HEAVY), times(ROUNDS, LIGHT)));
        List<Fault> fast = shuffled(random, HEAVY_AT_FULL_SPEED, times(2 * ROUNDS + 1, LIGHT));
        boolean fillable = Disk.canMount("the campaign's full disk");
        slow.replaceAll(fault -> fault == FILL_DISK && !fillable ? KILL_BROKERS : fault);
        slow.removeIf(fault -> !fault.isChosen());
        fast.removeIf(fault -> !fault.isChosen());
        FileUtils.deleteDirectory(KEPT.toFile());
        try (Campaign campaign = new Campaign(NAME, new Rig.Layout(1, 3, 2, 1, true), Map.of(), SEED, fillable)) {
            try {
                campaign.rig.startTrainer();
                campaign.atASteadyRate(slow, SLOW_RATE);
                campaign.rig.restartForSpeed();
                campaign.atFullSpeed(fast, SENTENCES);
                assertThat(campaign.finish(SENTENCES))
                        .as("violations with seed %d", SEED)
                        .isEmpty();
                assertThat(campaign.rig.trainer.exits).allMatch(words -> words.contains("Unreachable"));
            } finally {
                campaign.keepIn(KEPT);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, -1})
    @EnabledIfSystemProperty(named = Trainer.PYTHON_PROPERTY, matches = ".+")
    void theAuditCatchesAResumeThatIsOffByOneBatch(int error) throws IOException {
        try (Campaign campaign =
                new Campaign("off" + error, new Rig.Layout(1, 1, 1, 1, false), Map.of(), SEED, false)) {
            campaign.rig.startTrainer();
            Trainer trainer = campaign.rig.trainer;
            campaign.traffic.rate(1000);
            campaign.rig.awaitSupervised("a checkpoint", trainer::isPastACheckpoint);
            trainer.kill();
            int step = trainer.checkpoint.steps();
            trainer.checkpoint.moveFeedState(error);
            trainer.start();
            assertThat(campaign.finish(Math.toIntExact(campaign.traffic.sent()) + 2000))
                    .contains("step " + step + " did not train on batch " + step + ", but on batch " + (step + error));
        }
    }

    @Test
    @EnabledIfSystemProperty(named = "campaign.again", matches = "true")
    void whatTheLastRunKeptPassesTheAuditAgain() throws IOException {
        Path folder = Workspace.folder(NAME);
        FileUtils.copyDirectory(KEPT.toFile(), folder.toFile());
        try (Brokers brokers = new Brokers(NAME, 1).awaitStarted();
                RegistryServer registry = RegistryServer.start(folder.resolve("schemas.json"), Workspace.freePort());
                Audit audit = Audit.of(new TestFeed(
                        NAME,
                        "task: classification\nlabels: " + Traffic.LABELS + "\n" + StagedTraffic.keys(NAME),
                        new Endpoints(brokers.bootstrap(), registry.url())))) {
            audit.readOutput();
            audit.catchUp(Child.PATIENCE, () -> {});
            audit.checkTraining(Checkpoint.of(NAME).checksums());
            assertThat(audit.violations()).isEmpty();
        }
    }

    private static List<Fault> times(int count, List<Fault> faults) {
        return Collections.nCopies(count, faults).stream().flatMap(List::stream).toList();
    }

    private static List<Fault> shuffled(Random random, List<Fault> some, List<Fault> others) {
        List<Fault> all = new ArrayList<>(some);
        all.addAll(others);
        Collections.shuffle(all, random);
        return all;
    }
}
