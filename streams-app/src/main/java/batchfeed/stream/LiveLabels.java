package batchfeed.stream;

import batchfeed.batching.Pipeline;
import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.AddedLabels;
import batchfeed.meta.FeedDescription;
import batchfeed.protocol.Written;
import batchfeed.record.Batch;
import batchfeed.task.Labels;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the task's labels up with those that are added while the feed runs. */
final class LiveLabels {
    private static final Logger LOG = LoggerFactory.getLogger(LiveLabels.class);

    /** Each lasts as long as Kafka's client waits, so together they outlast an outage that the feed would survive. */
    private static final int ATTEMPTS = 10;

    private final Labels labels;
    private final Supplier<List<String>> added;
    private boolean stale;

    LiveLabels(Labels labels, Supplier<List<String>> added) {
        this.labels = labels;
        this.added = added;
    }

    /** @throws UsageError if the config would give an added label's id to another */
    static LiveLabels open(Pipeline pipeline, Cluster cluster) {
        FeedConfig config = pipeline.config();
        Labels labels = pipeline.task().labelList();
        if (!config.rules().labelsCanGrow()) {
            return new LiveLabels(labels, List::of);
        }
        AddedLabels added = new AddedLabels(cluster, config.topics());
        List<String> names = added.read();
        if (!names.isEmpty()) {
            List<String> configured = labels.names();
            List<String> known = added.after(FeedDescription.find(cluster, config)
                    .map(FeedDescription::labels)
                    .orElse(configured));
            for (int id = 0; id < Math.min(configured.size(), known.size()); id++) {
                if (!configured.get(id).equals(known.get(id))) {
                    throw config.settings()
                            .get("labels")
                            .error("id " + id + " is " + Wording.quote(configured.get(id))
                                    + " here, but the feed has given it to " + Wording.quote(known.get(id))
                                    + ". Labels were added to it, so keep its order, with these before any new one: "
                                    + Wording.printable(Wording.shorten(String.join(", ", names), 500)));
                }
            }
            labels.add(known);
        }
        return new LiveLabels(labels, added::read);
    }

    /** The most labels that the newest batches were made with, by fingerprint. */
    static Map<String, Integer> published(Cluster cluster, FeedConfig config) {
        Map<String, Integer> counts = new HashMap<>();
        if (config.rules().labelsCanGrow()) {
            Set<Integer> seen = new HashSet<>();
            try (TopicScan scan = new TopicScan(cluster)) {
                scan.tails(
                        config.topics().batches(),
                        4,
                        record -> {
                            if (record.value() != null) {
                                Batch batch = Written.batch(record).batch();
                                counts.merge(batch.fingerprint(), batch.labelCount(), Math::max);
                                seen.add(record.partition());
                            }
                        },
                        seen::contains);
            }
        }
        return counts;
    }

    /** If the meta topic has lost an added label, the next one to be added would take its id. */
    void checkCovers(int published, Topics topics) {
        int known = labels.names().size();
        if (published > known) {
            throw new Failure(
                    topics.meta() + " has lost records: batches were made with " + Wording.count(published, "label")
                            + ", and the feed knows " + Wording.number(known)
                            + "; add the lost ones again in their order with 'batchfeed labels --add', or run 'batchfeed reset --keep-sentences'");
        }
    }

    /** A marker has come; or a partition has, whose markers another instance may have taken. */
    synchronized void markStale() {
        stale = true;
    }

    synchronized void refresh() {
        for (int attempt = 1; stale; attempt++) {
            try {
                List<String> names = added.get();
                if (!names.isEmpty()) {
                    labels.add(names);
                }
                stale = false;
            } catch (Failure e) {
                if (attempt == ATTEMPTS) {
                    throw e;
                }
                LOG.debug("the added labels cannot be read yet", e);
            }
        }
    }
}
