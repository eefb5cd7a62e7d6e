package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import java.util.Optional;

/** Which backend the instance that started last builds its tensors on. It is kept in the meta topic, for {@code status}. */
public final class BackendNote {
    private static final String KEY = "backend";

    private BackendNote() {}

    public static Optional<String> read(Cluster cluster, Topics topics) {
        return new MetaTopic(cluster, topics).read(KEY).map(name -> new String(name, UTF_8));
    }

    public static void write(Cluster cluster, Topics topics, String backend) {
        new MetaTopic(cluster, topics).update(KEY, backend);
    }
}
