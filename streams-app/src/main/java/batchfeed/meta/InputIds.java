package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import java.util.Optional;

/** Kafka's id of each input topic, as it was when the feed last started with that input. */
public record InputIds(Cluster cluster, Topics topics) {
    private static final String KEY_PREFIX = "input:";

    public Optional<String> read(String input) {
        return new MetaTopic(cluster, topics).read(KEY_PREFIX + input).map(id -> new String(id, UTF_8));
    }

    public void write(String input, String id) {
        new MetaTopic(cluster, topics).write(KEY_PREFIX + input, id.getBytes(UTF_8));
    }
}
