package batchfeed.post;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The topic that holds each post's position; docs/posting.md gives the JSON. */
record PostLog(Cluster cluster, String topic) {
    static final int FORMAT = 1;

    private static final ObjectMapper JSON = new ObjectMapper()
            .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    /** A record that the log holds as JSON. */
    interface Position {
        int format();
    }

    ProducerRecord<byte[], byte[]> entry(String key, Position position) {
        return new ProducerRecord<>(
                topic,
                0,
                key.getBytes(UTF_8),
                JSON.valueToTree(position).toString().getBytes(UTF_8));
    }

    /** The last committed position of each post, all read as one type. */
    <P extends Position> Map<String, P> read(Class<P> type) {
        Map<String, byte[]> values = new HashMap<>();
        try (LogReader log = new LogReader(cluster)) {
            log.read(topic, 0, record -> {
                if (record.key() != null) {
                    values.compute(new String(record.key(), UTF_8), (key, earlier) -> record.value());
                }
                return true;
            });
        }
        Map<String, P> positions = new HashMap<>();
        values.forEach((key, value) -> positions.put(key, parse(value, type)));
        return positions;
    }

    private <P extends Position> P parse(byte[] value, Class<P> type) {
        try {
            if (JSON.readTree(value).required("format").asInt() > FORMAT) {
                throw new Failure("a newer batchfeed has written to " + topic + "; upgrade");
            }
            return JSON.readValue(value, type);
        } catch (IOException | IllegalArgumentException e) {
            throw new Failure(topic + " holds a record that no post wrote; only 'batchfeed post' may write there", e);
        }
    }
}
