package batchfeed.it;

import static batchfeed.it.Fault.ABORTED_TRANSACTION;
import static batchfeed.it.Fault.CUT_REPARTITION;
import static batchfeed.it.Fault.CUT_SENTENCES;
import static batchfeed.it.Fault.FILL_DISK;
import static batchfeed.it.Fault.FORGET_OFFSETS;
import static batchfeed.it.Fault.INSTANCE_JOINS;
import static batchfeed.it.Fault.INSTANCE_LEAVES;
import static batchfeed.it.Fault.KILL_BROKERS;
import static batchfeed.it.Fault.KILL_BUFFERING;
import static batchfeed.it.Fault.KILL_CLOSING;
import static batchfeed.it.Fault.KILL_IDLE_CLOSING;
import static batchfeed.it.Fault.KILL_RESTORING;
import static batchfeed.it.Fault.LOSE_ONE_BROKER;
import static batchfeed.it.Fault.ODD_TIMESTAMPS;
import static batchfeed.it.Fault.PAUSE_BROKERS;
import static batchfeed.it.Fault.PAUSE_INSTANCE;
import static batchfeed.it.Fault.POISON;
import static batchfeed.it.Fault.REGISTRY_DOWN;
import static batchfeed.it.Fault.WIPE_STATE;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The short campaign does each fault once, but leaves the logs that the feed writes to {@link LostTailIT}. docs/fault-tests.md has the properties that make it long. */
class FaultCampaignIT {
    private static final long SEED = Long.getLong("campaign.seed", 1);
    private static final int SENTENCES = Integer.getInteger("campaign.sentences", 20_000);
    private static final Integer FAULTS = Integer.getInteger("campaign.faults");
    private static final int BROKERS = Integer.getInteger("campaign.brokers", 3);
    private static final Rig.Layout SINGLE = new Rig.Layout(1, 1, 1, 1, false);

    @Test
    void onePartitionOnOneBrokerLosesAndRepeatsNothing() throws Exception {
        survive(
                "single",
                SINGLE,
                List.of(
                        KILL_BUFFERING,
                        KILL_IDLE_CLOSING,
                        KILL_RESTORING,
                        WIPE_STATE,
                        KILL_BROKERS,
                        PAUSE_BROKERS,
                        REGISTRY_DOWN,
                        FILL_DISK,
                        CUT_SENTENCES,
                        ODD_TIMESTAMPS));
    }

    @Test
    void instancesSharingPartitionsLoseAndRepeatNothing() throws Exception {
        survive(
                "scaled",
                new Rig.Layout(BROKERS, 4, 3, FAULTS == null ? 1 : 2, false),
                List.of(
                        INSTANCE_JOINS,
                        POISON,
                        PAUSE_INSTANCE,
                        ABORTED_TRANSACTION,
                        KILL_CLOSING,
                        INSTANCE_LEAVES,
                        FORGET_OFFSETS,
                        LOSE_ONE_BROKER));
    }

    @Test
    void everyStageOnLosesAndRepeatsNothing() throws Exception {
        survive(
                "stages",
                new Rig.Layout(FAULTS == null ? 1 : BROKERS, 3, 2, FAULTS == null ? 1 : 2, true),
                List.of(INSTANCE_JOINS, KILL_CLOSING, INSTANCE_LEAVES, WIPE_STATE));
    }

    /** In the end it publishes a batch twice, to show that the audit which passed can fail. */
    private static void survive(String name, Rig.Layout layout, List<Fault> shortForm) throws Exception {
        List<Fault> faults = new ArrayList<>(FAULTS == null ? shortForm : longForm(layout));
        if (faults.contains(FILL_DISK) && !Disk.canMount("the campaign's full disk")) {
            faults.replaceAll(fault -> fault == FILL_DISK ? KILL_BROKERS : fault);
        }
        try (Campaign campaign =
                new Campaign(name, layout, prefixedProperties("campaign.kafka."), SEED, faults.contains(FILL_DISK))) {
            assertThat(campaign.run(faults, SENTENCES))
                    .as("violations with seed %d", SEED)
                    .isEmpty();
            assertThat(campaign.repeatABatch())
                    .anyMatch(violation -> violation.contains("is repeated, or was never committed"));
        }
    }

    /** Every fault that fits the layout, in a new order each round. */
    private static List<Fault> longForm(Rig.Layout layout) {
        List<Fault> round = Arrays.stream(Fault.values())
                .filter(Fault::isChosen)
                .filter(fault -> fault != Fault.KILL_TRAINER)
                .filter(fault -> fault != LOSE_ONE_BROKER || layout.brokers() >= 3)
                .filter(fault -> fault != CUT_REPARTITION || layout.sentencePartitions() > 1)
                .filter(fault ->
                        layout.staged() || (fault != Fault.CUT_INTAKE_CHANGELOG && fault != Fault.CUT_POOLS_CHANGELOG))
                .collect(Collectors.toCollection(ArrayList::new));
        Random random = new Random(SEED + layout.brokers());
        List<Fault> faults = new ArrayList<>();
        while (faults.size() < FAULTS) {
            Collections.shuffle(round, random);
            faults.addAll(round);
        }
        return faults.subList(0, FAULTS);
    }

    private static Map<String, String> prefixedProperties(String prefix) {
        return System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith(prefix))
                .collect(Collectors.toMap(name -> name.substring(prefix.length()), System::getProperty));
    }
}
