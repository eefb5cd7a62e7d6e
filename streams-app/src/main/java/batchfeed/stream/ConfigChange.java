package batchfeed.stream;

import batchfeed.admin.Backlog;
import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.TaskRules;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.FeedDescription;
import batchfeed.record.Field;
import batchfeed.record.Schemas;
import java.util.Optional;
import java.util.TreeMap;

/** Refuses a restart with a config under which the feed's data would mean something else, though its fingerprint might not. */
final class ConfigChange {
    private final Cluster cluster;
    private final FeedConfig config;
    private final FeedDescription recorded;

    private ConfigChange(Cluster cluster, FeedConfig config, FeedDescription recorded) {
        this.cluster = cluster;
        this.config = config;
        this.recorded = recorded;
    }

    static void check(Cluster cluster, FeedConfig config, FeedDescription recorded) {
        ConfigChange change = new ConfigChange(cluster, config, recorded);
        change.ofBatches().ifPresent(change::refuseIfAnyData);
        change.ofReading().ifPresent(change::refuseIfUnread);
    }

    /** A change in what kind of batch a sentence gives. */
    private Optional<String> ofBatches() {
        return difference("task", recorded.task(), Settings.nameOf(config.task()))
                .or(() -> difference("mode", recorded.mode(), Settings.nameOf(config.mode())))
                .or(() -> difference(
                        "batch.pack", recorded.packed(), config.batch().pack()))
                .or(this::ofVariant);
    }

    private Optional<String> ofVariant() {
        if (!recorded.variant().isEmpty()) {
            return config.rules().variant().entrySet().stream()
                    .flatMap(now -> difference(
                            now.getKey(), recorded.variant().getOrDefault(now.getKey(), now.getValue()), now.getValue())
                            .stream())
                    .findFirst();
        }
        // An earlier release recorded none, so only a target that is newly needed shows the change.
        return config.rules().fields(TaskRules.Role.TARGET).stream()
                .filter(target -> config.hasTargets() && !wasNeeded(target))
                .findFirst()
                .map(target -> "the config now takes its targets from the field " + target.name()
                        + " (see 'problem' and 'objective')");
    }

    /** A change in how a posted record becomes a sentence. */
    private Optional<String> ofReading() {
        return difference("input", recorded.input(), Settings.nameOf(config.input()))
                .or(() -> difference("fields", new TreeMap<>(recorded.fields()), new TreeMap<>(config.fields())));
    }

    /** The first release recorded no needs, and knew only the first schema's fields. */
    private boolean wasNeeded(Field<?> target) {
        return recorded.needs().isEmpty()
                ? Schemas.of(1).sentence().getField(target.name()) != null
                : recorded.needs().stream().skip(1).anyMatch(choices -> choices.contains(target.name()));
    }

    private void refuseIfAnyData(String change) {
        long batches;
        try (TopicScan scan = new TopicScan(cluster)) {
            batches = BatchCounter.read(scan, config.topics()).number();
        }
        if (batches > 0
                || !OpenWindows.read(cluster, config).isEmpty()
                || unread() > 0
                || StageStatus.read(cluster, config.topics()).holdsAny()) {
            throw new UsageError(
                    change + ", but the feed holds " + (batches > 0 ? Wording.count(batches, "batch") : "sentences")
                            + " of the earlier kind; use another feed name, or run 'batchfeed reset' (with --keep-sentences to batch them again)");
        }
    }

    private void refuseIfUnread(String change) {
        long unread = unread();
        if (unread > 0) {
            throw new UsageError(change + ", but the feed has yet to read " + Wording.count(unread, "record")
                    + " from before; run the earlier config until 'batchfeed status' shows no lag, or run"
                    + " 'batchfeed reset --keep-sentences' to read all records the new way");
        }
    }

    private long unread() {
        return Backlog.read(cluster, config.topics()).total();
    }

    private static Optional<String> difference(String key, Object before, Object now) {
        return before.equals(now)
                ? Optional.empty()
                : Optional.of(Wording.printable(key + " was " + before + " and is " + now + " now"));
    }
}
