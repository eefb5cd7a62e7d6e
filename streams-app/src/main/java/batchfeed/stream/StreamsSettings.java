package batchfeed.stream;

import static java.util.Objects.requireNonNull;

import batchfeed.admin.FeedTopics;
import batchfeed.config.FeedConfig;
import batchfeed.error.UsageError;
import batchfeed.kafka.KafkaSettings;
import batchfeed.record.Limits;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.ErrorHandlerContext;
import org.apache.kafka.streams.errors.ProductionExceptionHandler;

/** Kafka Streams' settings, where its defaults would stall, lose data or waste time. The config's {@code kafka:} overrides them. */
final class StreamsSettings {

    private static final int LARGEST_REQUEST_BYTES = 64 << 20;

    private final Map<String, Object> values;

    StreamsSettings(FeedConfig config, KafkaSettings kafka) {
        values = kafka.between(
                defaults(config), Map.of("application.id", config.topics().applicationId()));
        values.remove("client.id"); // StreamsClients adds it.
    }

    private static Map<String, Object> defaults(FeedConfig config) {
        Map<String, Object> values = new HashMap<>();
        values.put("processing.guarantee", StreamsConfig.EXACTLY_ONCE_V2);
        // Each commit copies the open window to the changelog. Idle closes and markers don't wait for this.
        values.put(
                "commit.interval.ms",
                Math.max(100, Math.min(1000, config.window().maxWait().toMillis() / 2)));
        values.put("poll.ms", 50);

        // A commit that times out, or a send that is retried, makes Streams revive the task, which can skip input.
        // So wait for ever, fail for good, and let the watchdog end a stall.
        values.put("max.block.ms", Integer.MAX_VALUE);
        values.put("production.exception.handler", AlwaysFail.class);

        // A close that outlasts its transaction is fenced and replayed for ever. A dead copy's is fenced early instead.
        values.put("transaction.timeout.ms", 300_000);
        values.put("max.poll.interval.ms", 300_000);
        values.put("session.timeout.ms", 6000);
        values.put("heartbeat.interval.ms", 500);

        // A window is small, so move a task at once rather than warm it up for ten minutes.
        values.put("acceptable.recovery.lag", Long.MAX_VALUE);

        Map<String, String> internal = FeedTopics.internalTopicSettings(config);
        internal.forEach((key, value) -> values.put(StreamsConfig.topicPrefix(key), value));
        int largestRecord = Integer.parseInt(requireNonNull(internal.get("max.message.bytes")));
        // Batches of an earlier, higher batch.max-bytes may still be waiting to be numbered.
        values.put("max.request.size", LARGEST_REQUEST_BYTES);
        values.put("buffer.memory", Math.max(LARGEST_REQUEST_BYTES, 2L * largestRecord));
        if (config.topics().replication() != null) {
            values.put("replication.factor", config.topics().replication());
        }

        values.put("compression.type", "lz4");
        // Nothing can be read before its commit, which sends what still lingers.
        values.put("linger.ms", 1000);
        values.put("batch.size", Limits.PACK_BYTES);
        values.put("max.partition.fetch.bytes", 1 << 20);
        values.put("fetch.max.bytes", 8 << 20);
        values.put("max.poll.records", 1024);
        values.put("buffered.records.per.partition", 16_384);
        values.put("send.buffer.bytes", -1);
        values.put("receive.buffer.bytes", -1);
        values.put("log.summary.interval.ms", Long.MAX_VALUE);

        return values;
    }

    StreamsConfig toConfig() {
        try {
            return new StreamsConfig(values);
        } catch (ConfigException | IllegalArgumentException e) {
            throw new UsageError("kafka: " + e.getMessage(), e);
        }
    }

    Duration millis(String key) {
        return Duration.ofMillis(Long.parseLong(String.valueOf(values.get(key)).strip()));
    }

    /** Public because Kafka Streams makes it by reflection. */
    @SuppressWarnings("EffectivelyPrivate")
    public static final class AlwaysFail implements ProductionExceptionHandler {
        @Override
        public Response handleError(
                ErrorHandlerContext context, ProducerRecord<byte[], byte[]> record, Exception exception) {
            return Response.fail();
        }

        @Override
        public void configure(Map<String, ?> settings) {}
    }
}
