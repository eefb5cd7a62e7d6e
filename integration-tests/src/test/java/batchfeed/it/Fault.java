package batchfeed.it;

/** What the campaign can do to a feed. {@link Saboteur} does it. */
enum Fault {
    KILL_BUFFERING,
    KILL_CLOSING,
    KILL_IDLE_CLOSING,
    KILL_RESTORING,
    PAUSE_INSTANCE,
    INSTANCE_JOINS,
    INSTANCE_LEAVES,
    WIPE_STATE,
    FORGET_OFFSETS,
    KILL_TRAINER,
    KILL_BROKERS,
    PAUSE_BROKERS,
    LOSE_ONE_BROKER,
    REGISTRY_DOWN,
    ABORTED_TRANSACTION,
    POISON,
    ODD_TIMESTAMPS,
    FILL_DISK,
    CUT_SENTENCES,
    CUT_BATCHES,
    CUT_REJECTED,
    CUT_WINDOW_CHANGELOG,
    CUT_SEQUENCE_CHANGELOG,
    CUT_REPARTITION,
    CUT_INTAKE_CHANGELOG,
    CUT_POOLS_CHANGELOG;

    boolean isChosen() {
        return name().matches(System.getProperty("campaign.only", ".*"));
    }
}
