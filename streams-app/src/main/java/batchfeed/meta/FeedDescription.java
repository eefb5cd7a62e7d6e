package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.config.Settings;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.record.Field;
import batchfeed.record.Schemas;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.Validate;
import org.apache.kafka.clients.admin.TopicDescription;

/**
 * What a feed records about itself in its meta topic; docs/topics.md gives the JSON. Keys are only ever added.
 *
 * @param spentFingerprints those that have stood for more than one label list, and so can never be given out again
 */
public record FeedDescription(
        int format,
        String name,
        String task,
        String mode,
        boolean packed,
        String input,
        Map<String, String> fields,
        String sentencesTopic,
        int sentencePartitions,
        int batchPartitions,
        String sentencesTopicId,
        String batchesTopicId,
        String fingerprint,
        String encoding,
        List<String> labels,
        List<String> spentFingerprints,
        String sentenceSchema,
        List<String> reads,
        List<List<String>> needs,
        List<String> columns,
        List<String> labelFields,
        List<String> ignoredLabels,
        boolean numberedLabels,
        boolean join,
        List<String> inputs,
        Map<String, Double> mix,
        Map<String, String> variant) {
    private static final int FORMAT = 1;
    private static final String KEY = "feed";
    private static final ObjectMapper JSON = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    /** The keys from {@code sentenceSchema} on are absent where the first release wrote it. */
    public FeedDescription {
        Validate.noNullElements(new Object[] {
            name,
            task,
            mode,
            input,
            fields,
            sentencesTopic,
            sentencesTopicId,
            batchesTopicId,
            fingerprint,
            encoding,
            labels,
            spentFingerprints
        });
        sentenceSchema = requireNonNullElse(sentenceSchema, "");
        reads = requireNonNullElse(reads, List.of());
        needs = requireNonNullElse(needs, List.of());
        columns = requireNonNullElse(columns, List.of());
        labelFields = requireNonNullElse(labelFields, List.of());
        ignoredLabels = requireNonNullElse(ignoredLabels, List.of());
        inputs = requireNonNullElse(inputs, List.of());
        mix = requireNonNullElse(mix, Map.of());
        variant = requireNonNullElse(variant, Map.of());
    }

    public static FeedDescription of(
            FeedConfig config,
            TopicDescription sentences,
            TopicDescription batches,
            Fingerprint fingerprint,
            String encoding,
            List<String> labels) {
        return new FeedDescription(
                FORMAT,
                config.name(),
                Settings.nameOf(config.task()),
                Settings.nameOf(config.mode()),
                config.batch().pack(),
                Settings.nameOf(config.input()),
                config.fields(),
                sentences.name(),
                sentences.partitions().size(),
                batches.partitions().size(),
                sentences.topicId().toString(),
                batches.topicId().toString(),
                fingerprint.value(),
                encoding,
                List.copyOf(labels),
                fingerprint.spent(),
                Schemas.SENTENCE.toString(),
                // An earlier client would post a list that it finds here as text. A later one looks in the needs.
                Stream.concat(
                                Field.ALL.stream()
                                        .filter(field -> !field.type().isJson())
                                        .filter(field -> field.since() <= 2
                                                || !config.columns().contains(field.name()))
                                        .map(Field::name)
                                        .filter(config::reads),
                                config.rules().otherNames().stream())
                        .toList(),
                config.needs(),
                config.columns(),
                config.rules().labelsCanGrow()
                        ? List.of(requireNonNull(config.rules().labelField()).name())
                        : List.of(),
                Stream.ofNullable(config.ignoreTag()).toList(),
                config.numberedLabels(),
                config.stages().join() != null,
                config.topics().inputs(),
                config.stages().shares(),
                config.rules().variant());
    }

    /** @throws Failure if the feed has never been started on this cluster */
    public static FeedDescription read(Cluster cluster, FeedConfig config) {
        return find(cluster, config)
                .orElseThrow(() -> new Failure(
                        "the feed " + Wording.quote(config.name()) + " has never run on " + cluster.bootstrap()
                                + "; start it with 'batchfeed up --config FILE' or 'batchfeed run --config FILE'"));
    }

    /** As the feed's last start wrote it. {@link AddedLabels} has the labels that came since. */
    public static Optional<FeedDescription> find(Cluster cluster, FeedConfig config) {
        return new MetaTopic(cluster, config.topics())
                .read(KEY)
                .map(json -> parse(json, config.topics().meta()));
    }

    /** Whether a feed is described there that reads this topic. A topic that only has a fitting name describes none. */
    public static boolean reads(Cluster cluster, Topics topics, String topic) {
        byte[] stored = new MetaTopic(cluster, topics).read(KEY).orElse(new byte[0]);
        try {
            JsonNode json = JSON.readTree(stored);
            return topic.equals(json.path("sentences_topic").asText())
                    || json.path("inputs").valueStream().anyMatch(input -> topic.equals(input.asText()));
        } catch (IOException notADescription) {
            return false;
        }
    }

    public void publish(Cluster cluster, Topics topics) {
        new MetaTopic(cluster, topics).write(KEY, toJson().toString().getBytes(UTF_8));
    }

    public static void withdraw(Cluster cluster, Topics topics) {
        new MetaTopic(cluster, topics).write(KEY, null);
    }

    public ObjectNode toJson() {
        return JSON.valueToTree(this);
    }

    static FeedDescription parse(byte[] bytes, String topic) {
        try {
            JsonNode json = JSON.readTree(bytes);
            if (json.required("format").asInt() > FORMAT) {
                throw new Failure("a newer batchfeed has run this feed (" + topic + " has format "
                        + json.get("format").asInt() + ", and this one reads " + FORMAT + "); upgrade");
            }
            return JSON.treeToValue(json, FeedDescription.class);
        } catch (IOException | IllegalArgumentException e) {
            throw new Failure(
                    topic + " holds a record that is no feed's description; only the feed may write there", e);
        }
    }
}
