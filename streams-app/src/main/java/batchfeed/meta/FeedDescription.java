package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a feed records about itself in its meta topic; docs/topics.md gives the JSON.
 *
 * @param spentFingerprints those that have stood for more than one label list, and so can never be given out again
 */
public record FeedDescription(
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
        List<String> spentFingerprints) {

    private static final int FORMAT = 1;
    private static final String KEY = "feed";
    private static final ObjectMapper JSON = new ObjectMapper();

    /** @throws Failure if the feed has never been started on this cluster */
    public static FeedDescription read(Cluster cluster, FeedConfig config) {
        return find(cluster, config)
                .orElseThrow(() -> new Failure(
                        "the feed " + Wording.quote(config.name()) + " has never run on " + cluster.bootstrap()
                                + "; start it with 'batchfeed up --config FILE' or 'batchfeed run --config FILE'"));
    }

    public static Optional<FeedDescription> find(Cluster cluster, FeedConfig config) {
        return new MetaTopic(cluster, config.topics())
                .read(KEY)
                .map(json -> parse(json, config.topics().meta()));
    }

    public void publish(Cluster cluster, Topics topics) {
        new MetaTopic(cluster, topics).write(KEY, toJson().toString().getBytes(UTF_8));
    }

    public static void withdraw(Cluster cluster, Topics topics) {
        new MetaTopic(cluster, topics).write(KEY, null);
    }

    public ObjectNode toJson() {
        ObjectNode json = JSON.createObjectNode()
                .put("format", FORMAT)
                .put("name", name)
                .put("task", task)
                .put("mode", mode)
                .put("packed", packed)
                .put("input", input);
        fields.forEach(json.putObject("fields")::put);
        json.put("sentences_topic", sentencesTopic)
                .put("sentence_partitions", sentencePartitions)
                .put("batch_partitions", batchPartitions)
                .put("sentences_topic_id", sentencesTopicId)
                .put("batches_topic_id", batchesTopicId)
                .put("fingerprint", fingerprint)
                .put("encoding", encoding);
        labels.forEach(json.putArray("labels")::add);
        spentFingerprints.forEach(json.putArray("spent_fingerprints")::add);
        return json;
    }

    static FeedDescription parse(byte[] bytes, String topic) {
        try {
            JsonNode json = JSON.readTree(bytes);
            if (json.required("format").asInt() > FORMAT) {
                throw new Failure("a newer batchfeed has run this feed (" + topic + " has format "
                        + json.get("format").asInt() + ", and this one reads " + FORMAT + "); upgrade");
            }
            Map<String, String> fields = new LinkedHashMap<>();
            json.path("fields")
                    .properties()
                    .forEach(
                            field -> fields.put(field.getKey(), field.getValue().asText()));
            return new FeedDescription(
                    json.required("name").asText(),
                    json.required("task").asText(),
                    json.required("mode").asText(),
                    json.path("packed").asBoolean(),
                    json.required("input").asText(),
                    fields,
                    json.required("sentences_topic").asText(),
                    json.required("sentence_partitions").asInt(),
                    json.required("batch_partitions").asInt(),
                    json.required("sentences_topic_id").asText(),
                    json.required("batches_topic_id").asText(),
                    json.required("fingerprint").asText(),
                    json.required("encoding").asText(),
                    json.path("labels").valueStream().map(JsonNode::asText).toList(),
                    json.path("spent_fingerprints")
                            .valueStream()
                            .map(JsonNode::asText)
                            .toList());
        } catch (IOException | IllegalArgumentException e) {
            throw new Failure(
                    topic + " holds a record that is no feed's description; only the feed may write there", e);
        }
    }
}
