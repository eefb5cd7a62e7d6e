package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/** The shares that were changed while a feed ran. The feed learns them from markers; this copy is for its clients. */
public record LiveShares(Cluster cluster, Topics topics) {
    private static final String KEY = "mix";
    private static final ObjectMapper JSON =
            new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    /** @param configured the config's share at the time: the change holds for as long as that does */
    private record Change(double share, double configured) {}

    /** The config's shares, with the changes that still hold. */
    public Map<String, Double> asked(Map<String, Double> configured) {
        Map<String, Double> shares = new LinkedHashMap<>(configured);
        holding(read(), configured).forEach((pool, change) -> shares.put(pool, change.share()));
        return shares;
    }

    public void change(Map<String, Double> configured, Map<String, Double> shares) {
        Map<String, Change> changes = holding(read(), configured);
        shares.forEach((pool, share) -> changes.put(pool, new Change(share, requireNonNull(configured.get(pool)))));
        write(changes);
    }

    /** Or a change would hold again when the config went back to its old value. */
    public void dropOutdated(Map<String, Double> configured) {
        Map<String, Change> stored = read();
        Map<String, Change> holding = holding(stored, configured);
        if (!holding.equals(stored)) {
            write(holding);
        }
    }

    private static Map<String, Change> holding(Map<String, Change> changes, Map<String, Double> configured) {
        Map<String, Change> holding = new LinkedHashMap<>(changes);
        holding.entrySet()
                .removeIf(each -> !Double.valueOf(each.getValue().configured()).equals(configured.get(each.getKey())));
        return holding;
    }

    private Map<String, Change> read() {
        try {
            return JSON.readValue(
                    new MetaTopic(cluster, topics).read(KEY).orElse("{}".getBytes(UTF_8)), new TypeReference<>() {});
        } catch (IOException e) {
            throw new Failure(
                    topics.meta() + " holds no shares under '" + KEY + "'; only batchfeed may write there", e);
        }
    }

    private void write(Map<String, Change> changes) {
        new MetaTopic(cluster, topics)
                .write(KEY, JSON.valueToTree(changes).toString().getBytes(UTF_8));
    }
}
