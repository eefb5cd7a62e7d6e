package batchfeed.history;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * All that one rank of one training run has reported; docs/monitoring.md gives the record's JSON.
 *
 * @param trainer null if only rank 0 knows it
 * @param from the feed's position when the run began
 * @param began when it did, in Unix seconds
 */
public record RankReport(
        @Nullable String trainer, int rank, int worldSize, long from, double began, Map<String, List<Reading>> curves) {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** Empty for a record of another format, or of none. */
    public static Optional<RankReport> parse(byte[] record) {
        try {
            JsonNode root = JSON.readTree(record);
            if (root.path("format").asInt() != 1) {
                return Optional.empty();
            }
            Map<String, List<Reading>> curves = new TreeMap<>();
            for (Map.Entry<String, JsonNode> curve : root.path("curves").properties()) {
                List<Reading> readings = new ArrayList<>();
                curve.getValue().forEach(point -> readings.add(reading(point)));
                curves.put(curve.getKey(), readings);
            }
            return Optional.of(new RankReport(
                    root.path("trainer").textValue(),
                    root.path("rank").asInt(),
                    root.path("world_size").asInt(1),
                    root.path("from").asLong(),
                    root.path("began").asDouble(),
                    curves));
        } catch (IOException notJson) {
            return Optional.empty();
        }
    }

    boolean mayShareARunWith(RankReport other) {
        return from == other.from && worldSize == other.worldSize && rank != other.rank;
    }

    private static Reading reading(JsonNode point) {
        Map<String, Reading.Mean> sources = new TreeMap<>();
        point.path(7).properties().forEach(source -> sources.put(source.getKey(), mean(source.getValue())));
        return new Reading(
                point.path(0).asLong(),
                point.path(1).asLong(),
                point.path(2).asLong(),
                point.path(3).isNumber() ? point.path(3).asDouble() : null,
                mean(point.path(4)),
                mean(point.path(5)),
                mean(point.path(6)),
                sources);
    }

    private static Reading.Mean mean(JsonNode pair) {
        double weight = pair.path(1).asDouble();
        return weight > 0 ? new Reading.Mean(pair.path(0).asDouble() * weight, weight) : Reading.Mean.NONE;
    }
}
