package batchfeed.stream;

import batchfeed.admin.FeedTopics;
import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.protocol.Marker;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Kafka Streams' producer, which adds the {@link LogEnds} to every commit, and commits nothing once a log has lost its tail.
 *
 * <p>That also makes every commit prove that this instance still owns its partitions, for the broker checks a
 * transaction against the group only when it commits offsets. An instance that inherits an open window and closes it on
 * time has consumed nothing; if it was paused meanwhile, it would otherwise commit the window again after its successor.
 */
final class FeedProducer extends KafkaProducer<byte[], byte[]> {
    private final Topics topics;
    private final FeedLogs logs;
    private final Map<TopicPartition, LogEnds.End> committed = new HashMap<>();
    private final Map<TopicPartition, LogEnds.End> written = new ConcurrentHashMap<>();
    private final Map<TopicPartition, Long> firstWritten = new ConcurrentHashMap<>();
    private final Map<String, Boolean> writtenTopics = new ConcurrentHashMap<>();
    private @Nullable Integer checkedGeneration;

    FeedProducer(Map<String, Object> settings, Topics topics, FeedLogs logs) {
        super(settings, new ByteArraySerializer(), new ByteArraySerializer());
        this.topics = topics;
        this.logs = logs;
    }

    @Override
    public void beginTransaction() {
        super.beginTransaction();
        written.clear();
        firstWritten.clear();
    }

    @Override
    public Future<RecordMetadata> send(ProducerRecord<byte[], byte[]> record, @Nullable Callback callback) {
        // A trainer tells an epoch's rejects by the broker's clock, so an end must not share a request with any.
        boolean isEnd = record.value() == null
                && record.topic().equals(topics.batches())
                && Marker.of(record.headers()) == Marker.END;
        if (isEnd) {
            flush();
        }
        Future<RecordMetadata> sent = super.send(record, (stored, error) -> {
            if (error == null && stored.hasOffset() && isWritten(stored.topic())) {
                TopicPartition log = new TopicPartition(stored.topic(), stored.partition());
                firstWritten.putIfAbsent(log, stored.offset());
                written.put(log, new LogEnds.End(stored.offset(), stored.timestamp()));
            }
            if (callback != null) {
                callback.onCompletion(stored, error);
            }
        });
        if (isEnd) {
            flush();
        }
        return sent;
    }

    /** Remembered, because matching the name for every record took a fifth of a staged feed's profile. */
    private boolean isWritten(String topic) {
        return writtenTopics.computeIfAbsent(topic, name -> FeedTopics.isWritten(topics, name));
    }

    @Override
    public void sendOffsetsToTransaction(Map<TopicPartition, OffsetAndMetadata> consumed, ConsumerGroupMetadata group) {
        flush();
        if (Objects.equals(checkedGeneration, group.generationId())) {
            firstWritten.forEach(this::checkFollowsCommitted);
        } else {
            // The stores may have been restored just now, and other instances have written what this one knows nothing
            // of.
            logs.checkWhenKafkaAnswers().forEach((log, end) -> committed.merge(log, end, LogEnds.End::later));
            checkedGeneration = group.generationId();
        }
        Map<TopicPartition, LogEnds.End> ends = new HashMap<>(committed);
        ends.putAll(written);
        Map<TopicPartition, OffsetAndMetadata> offsets =
                new HashMap<>(LogEnds.toOffsets(topics, ends, written.keySet()));
        offsets.putAll(consumed);
        super.sendOffsetsToTransaction(offsets, group);
    }

    @Override
    public void commitTransaction() {
        super.commitTransaction();
        written.forEach((log, end) -> committed.merge(log, end, LogEnds.End::later));
    }

    private void checkFollowsCommitted(TopicPartition log, long offset) {
        LogEnds.End end = committed.get(log);
        if (end != null && offset < end.afterMarker()) {
            throw new Failure(FeedLogs.lostTail(log));
        }
    }
}
