package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** The labels that were added to a running feed. The meta topic has one partition, which gives them their one order. */
public record AddedLabels(Cluster cluster, Topics topics) {
    private static final String KEY_PREFIX = "labels:";
    private static final ObjectMapper JSON = new ObjectMapper();

    public List<String> read() {
        Set<String> names = new LinkedHashSet<>();
        new MetaTopic(cluster, topics).readAll().forEach((key, value) -> {
            try {
                names.addAll(key.startsWith(KEY_PREFIX) ? List.of(JSON.readValue(value, String[].class)) : List.of());
            } catch (IOException e) {
                throw new Failure(topics.meta() + " holds no list of labels under " + Wording.quote(key), e);
            }
        });
        return List.copyOf(names);
    }

    /** The feed's whole list: these, then the added ones that they lack. */
    public List<String> after(List<String> labels) {
        return Stream.concat(labels.stream(), read().stream()).distinct().toList();
    }

    /** Each addition has a key of its own, so that compaction keeps it in its place. */
    public void append(List<String> names) {
        new MetaTopic(cluster, topics)
                .write(
                        KEY_PREFIX + UUID.randomUUID(),
                        JSON.valueToTree(names).toString().getBytes(UTF_8));
    }
}
