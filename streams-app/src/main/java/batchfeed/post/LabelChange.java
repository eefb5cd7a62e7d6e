package batchfeed.post;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.meta.AddedLabels;
import batchfeed.meta.FeedDescription;
import batchfeed.protocol.Marker;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Appends labels to a feed with no restart. Every step can be repeated, so a change that stopped halfway is run again. */
public final class LabelChange {
    private static final int LONGEST_LABEL = 1000;

    /** @param labels all of the feed's, in the order of their ids */
    public record Outcome(List<String> labels, List<String> added, long retried) {}

    private final Cluster cluster;
    private final FeedConfig config;
    private final FeedDescription feed;

    /** @throws Failure if the feed has never run */
    public LabelChange(Cluster cluster, FeedConfig config) {
        this.cluster = cluster;
        this.config = config;
        feed = FeedDescription.read(cluster, config);
    }

    /** In the order of their ids. */
    public List<String> labels() {
        if (feed.labels().isEmpty() && feed.labelFields().isEmpty()) {
            throw new UsageError("the feed " + Wording.quote(feed.name()) + " has no labels");
        }
        return known().names();
    }

    /** Adds those that the feed lacks, and posts again the sentences that were rejected for any label that it now has. */
    public Outcome add(List<String> names, Consumer<String> notices) {
        List<String> before = labels();
        check(names);
        List<String> added =
                names.stream().distinct().filter(name -> !before.contains(name)).toList();
        if (!added.isEmpty()) {
            new AddedLabels(cluster, config.topics()).append(added);
        }
        // Read before the marker, so that the feed knows all of these when the retries come.
        KnownLabels known = known();
        try (Poster poster = new Poster(cluster, config)) {
            poster.mark(Marker.LABELS, Map.of(Marker.FEED_HEADER, feed.name()));
        }
        try (FeedWatch watch = new FeedWatch(cluster, config.topics(), feed.sentencePartitions())) {
            if (watch.isRunning() && !watch.awaitBacklog()) {
                notices.accept("the feed does not move; run this again later, to retry what it has yet to reject");
            }
        }
        Post retries = new RejectedPost(cluster, config, known);
        try (Poster poster = retries.poster()) {
            retries.run(null, notices);
            return new Outcome(known.names(), added, poster.sentences());
        } catch (Failure e) {
            throw new Failure(
                    "the labels are added, but not all their sentences were retried: " + e.getMessage() + "; "
                            + retries.remedy(),
                    e);
        }
    }

    private KnownLabels known() {
        return KnownLabels.read(cluster, config.topics(), feed);
    }

    private void check(List<String> names) {
        if (feed.reads().isEmpty()) {
            throw new UsageError("an earlier release last ran the feed " + Wording.quote(feed.name())
                    + "; start it with this one first");
        }
        if (feed.labelFields().isEmpty()) {
            throw new UsageError("labels cannot be added to the feed " + Wording.quote(feed.name())
                    + ": their number is the width of its tensors, or it learns none; add them to 'labels' in the config, and"
                    + " use another feed name, or run 'batchfeed reset --keep-sentences' to batch its sentences again");
        }

        for (String name : names) {
            // It must be able to stand in a file of labels.
            if (name.isEmpty()
                    || !name.equals(name.strip())
                    || name.length() > LONGEST_LABEL
                    || name.chars().anyMatch(each -> each < ' ')) {
                throw new UsageError(
                        Wording.quote(name) + " cannot be a label: use 1 to " + Wording.number(LONGEST_LABEL)
                                + " characters, with no control character and no space at either end");
            }
            if (feed.ignoredLabels().contains(name)) {
                throw new UsageError(Wording.quote(name) + " is the feed's ignore-tag, and cannot be a label too");
            }
        }
    }
}
