package batchfeed.admin;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.config.TokenizerConfig;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import batchfeed.meta.Fingerprint;
import batchfeed.meta.MetaTopic;
import batchfeed.record.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.jspecify.annotations.Nullable;

/** Makes a feed's topics, and refuses to go on with topics that would be misread. */
public final class FeedTopics {
    private static final int SEGMENT_BYTES = 64 * 1024 * 1024;
    // A producer packs small records together, and the broker's limit applies to the pack.
    private static final int PRODUCER_BATCH_BYTES = 1024 * 1024;
    /** The most that Confluent Cloud and MSK Serverless allow. */
    private static final int MANAGED_MESSAGE_BYTES = 8 * 1024 * 1024;

    private static final String START_OVER = "use another feed name, or delete the feed's data with 'batchfeed reset'";

    private FeedTopics() {}

    /** Creates what is missing and records the feed's description. Any number of copies may call this at once. */
    public static FeedDescription provision(
            Cluster cluster, FeedConfig config, String encoding, List<String> labels, String fingerprint) {
        Topics topics = config.topics();
        FeedDescription recorded = recorded(cluster, config).orElse(null);
        try (TopicAdmin admin = new TopicAdmin(cluster)) {
            if (recorded != null) {
                checkUnchanged(recorded, topics, admin);
            } else if (!topics.ownsSentences() && admin.find(topics.sentences()).isEmpty()) {
                throw new UsageError("topics.sentences: there is no topic " + Wording.quote(topics.sentences()) + " on "
                        + cluster.bootstrap() + "; create it, or remove the key to let the feed make its own");
            }
            Set<String> existing = admin.names();
            List<NewTopic> wanted = wanted(config);
            admin.create(wanted.stream()
                    .filter(topic -> !existing.contains(topic.name()))
                    .toList());
            TopicDescription sentences = admin.describe(topics.sentences());
            TopicDescription batches = admin.describe(topics.batches());
            checkPartitions(sentences, "sentence-partitions", topics.sentencePartitions());
            checkPartitions(batches, "batch-partitions", topics.batchPartitions());
            wanted.stream()
                    .filter(topic -> existing.contains(topic.name()))
                    .forEach(topic -> admin.adjust(topic.name(), topic.configs()));
            existing.stream()
                    .filter(topic -> isInternal(topics, topic))
                    .forEach(topic -> admin.adjust(topic, internalTopicSettings(config)));

            boolean labelsAreWidth = config.hasTargets()
                    && config.rules().labelField() != null
                    && !config.rules().labelsCanGrow();
            Fingerprint chosen = Fingerprint.choose(recorded, encoding, labels, labelsAreWidth, fingerprint);
            FeedDescription description = FeedDescription.of(config, sentences, batches, chosen, encoding, labels);
            if (!description.equals(recorded)) {
                description.publish(cluster, topics);
            }
            return description;
        }
    }

    /** The settings of the topics that Kafka Streams makes, which carry both sentences and finished batches. */
    public static Map<String, String> internalTopicSettings(FeedConfig config) {
        int largest = Math.max(Limits.SENTENCE_BYTES, config.batch().maxBytes()) + Limits.RECORD_OVERHEAD_BYTES;
        int roomy = largest + PRODUCER_BATCH_BYTES;
        return Map.of(
                TopicAdmin.MESSAGE_BYTES,
                String.valueOf(largest <= MANAGED_MESSAGE_BYTES ? Math.min(roomy, MANAGED_MESSAGE_BYTES) : roomy),
                TopicAdmin.SEGMENT_BYTES,
                String.valueOf(SEGMENT_BYTES));
    }

    /** Whether the running feed writes this topic, in its transactions. */
    public static boolean isWritten(Topics topics, String topic) {
        return topic.equals(topics.batches())
                || topic.equals(topics.rejected())
                || (isInternal(topics, topic) && !topic.equals(topics.sentences()));
    }

    /**
     * The description of the feed that is there. A reset that may not write to the meta topic leaves the old one, which
     * describes nothing once all that the feed wrote is gone.
     */
    public static Optional<FeedDescription> recorded(Cluster cluster, FeedConfig config) {
        try (TopicAdmin admin = new TopicAdmin(cluster)) {
            return FeedDescription.find(cluster, config)
                    .filter(found -> admin.names().stream().anyMatch(topic -> isWritten(config.topics(), topic)));
        }
    }

    /** Whether Kafka Streams made this topic for the feed. */
    static boolean isInternal(Topics topics, String topic) {
        return topic.matches(Pattern.quote(topics.applicationId()) + "-[\\w-]+-(changelog|repartition)");
    }

    private static List<NewTopic> wanted(FeedConfig config) {
        Topics topics = config.topics();
        List<NewTopic> wanted = new ArrayList<>();
        if (topics.ownsSentences()) {
            wanted.add(log(
                    topics,
                    topics.sentences(),
                    requireNonNullElse(topics.sentencePartitions(), 1),
                    Limits.SENTENCE_BYTES));
        }
        wanted.add(log(
                topics,
                topics.batches(),
                topics.batchPartitions(),
                Math.max(config.batch().maxBytes(), PRODUCER_BATCH_BYTES)));
        wanted.add(log(topics, topics.rejected(), 1, Limits.SENTENCE_BYTES));
        for (String name : List.of(topics.posts(), topics.meta())) {
            wanted.add(topic(
                    topics,
                    name,
                    1,
                    MetaTopic.LARGEST_BYTES,
                    Map.of("cleanup.policy", "compact", TopicAdmin.SEGMENT_BYTES, String.valueOf(SEGMENT_BYTES / 4))));
        }
        // Trainers replace their records every few seconds, and only full segments are compacted.
        wanted.add(topic(
                topics,
                topics.reports(),
                1,
                PRODUCER_BATCH_BYTES,
                Map.of("cleanup.policy", "compact", "segment.bytes", String.valueOf(2 * PRODUCER_BATCH_BYTES))));
        if (config.tokenizer() != null && config.tokenizer().type() == TokenizerConfig.Type.HUGGINGFACE) {
            wanted.add(topic(topics, topics.tokenizer(), 1, PRODUCER_BATCH_BYTES, Map.of("cleanup.policy", "compact")));
        }
        return wanted;
    }

    private static NewTopic log(Topics topics, String name, int partitions, int payloadBytes) {
        Duration retention = topics.retention();
        Map<String, String> settings = new HashMap<>(
                Map.of("cleanup.policy", "delete", "retention.bytes", "-1", "message.timestamp.type", "LogAppendTime"));
        settings.put(TopicAdmin.RETENTION, String.valueOf(retention == null ? -1 : retention.toMillis()));
        if (payloadBytes + Limits.RECORD_OVERHEAD_BYTES > MANAGED_MESSAGE_BYTES) {
            // A segment must hold the largest record, and the local broker's are small.
            settings.put(TopicAdmin.SEGMENT_BYTES, String.valueOf(SEGMENT_BYTES));
        }
        if (retention != null) {
            // Kafka deletes only whole segments, and a trickle never fills one.
            settings.put(
                    TopicAdmin.SEGMENT_AGE,
                    String.valueOf(Math.max(
                            1000,
                            Math.min(
                                    retention.toMillis() / 4, Duration.ofDays(7).toMillis()))));
        }
        return topic(topics, name, partitions, payloadBytes, settings);
    }

    private static NewTopic topic(
            Topics topics, String name, int partitions, int payloadBytes, Map<String, String> more) {
        Map<String, String> settings = new HashMap<>(more);
        settings.put(TopicAdmin.MESSAGE_BYTES, String.valueOf(payloadBytes + Limits.RECORD_OVERHEAD_BYTES));
        return new NewTopic(
                        name,
                        Optional.of(partitions),
                        Optional.ofNullable(topics.replication()).map(Integer::shortValue))
                .configs(settings);
    }

    /** Refuses a feed whose sentences or batches are no longer the topics that it began with. */
    public static void checkUnchanged(Cluster cluster, FeedDescription recorded, Topics topics) {
        try (TopicAdmin admin = new TopicAdmin(cluster)) {
            checkUnchanged(recorded, topics, admin);
        }
    }

    private static void checkUnchanged(FeedDescription recorded, Topics topics, TopicAdmin admin) {
        if (!recorded.sentencesTopic().equals(topics.sentences())) {
            throw new UsageError(
                    "topics.sentences: the feed has been reading " + Wording.quote(recorded.sentencesTopic())
                            + " and cannot change to " + Wording.quote(topics.sentences()) + "; " + START_OVER);
        }
        checkSameTopic(admin, topics.sentences(), recorded.sentencesTopicId(), recorded.sentencePartitions());
        checkSameTopic(admin, topics.batches(), recorded.batchesTopicId(), recorded.batchPartitions());
    }

    private static void checkSameTopic(TopicAdmin admin, String name, String id, int partitions) {
        TopicDescription topic = admin.find(name)
                .orElseThrow(() -> new Failure("the feed's topic " + name + " has been deleted; " + START_OVER));
        if (!topic.topicId().toString().equals(id)) {
            throw new Failure("the feed's topic " + name + " was deleted and recreated; " + START_OVER);
        }
        if (topic.partitions().size() != partitions) {
            throw new Failure("the topic " + name + " had " + Wording.count(partitions, "partition")
                    + " when the feed began, and has " + topic.partitions().size() + " now; a feed cannot follow that: "
                    + START_OVER);
        }
    }

    private static void checkPartitions(TopicDescription topic, String key, @Nullable Integer configured) {
        int actual = topic.partitions().size();
        if (configured != null && configured != actual) {
            throw new UsageError("topics." + key + " is " + configured + ", but " + topic.name() + " has "
                    + Wording.count(actual, "partition") + " and that cannot change; set it to " + actual + ", "
                    + START_OVER);
        }
    }
}
