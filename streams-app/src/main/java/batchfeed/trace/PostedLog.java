package batchfeed.trace;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.Stages;
import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.meta.FeedDescription;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Retry;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.registry.SentenceDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reads the sentences that were posted to a feed, on its own topic and its inputs, as the feed reads them. */
final class PostedLog {
    /** To read on over this many offsets costs less than a new fetch. */
    private static final int NEAR = 2000;

    /**
     * @param retried where it was rejected, if it is a retry
     * @param time of its record, in milliseconds
     */
    record Posted(Origin origin, Body body, @Nullable Origin retried, long time) {
        boolean isIn(Forgotten forgotten) {
            return forgotten.has(origin, body, retried);
        }

        /** Null if the bytes are no sentence. */
        @Nullable
        Sentence sentence() {
            try {
                return body.sentence();
            } catch (BadSentence rejectedByTheFeed) {
                return null;
            }
        }
    }

    private final TopicScan scan;
    private final Topics topics;
    private final String batchesTopicId;
    private final Map<String, SentenceDecoder> decoders = new HashMap<>();
    private final Map<String, String> sources = new HashMap<>();

    PostedLog(TopicScan scan, Cluster cluster, FeedConfig config, FeedDescription feed) {
        this.scan = scan;
        topics = config.topics();
        batchesTopicId = feed.batchesTopicId();
        decoders.put(topics.sentences(), new SentenceDecoder(config, cluster.registry()));
        for (Stages.InputTopic input : config.stages().inputs()) {
            decoders.put(input.topic(), new SentenceDecoder(config, input, cluster.registry()));
            if (input.source() != null) {
                sources.put(input.topic(), input.source());
            }
        }
    }

    List<TopicPartition> logs() {
        return topics.posted().stream()
                .flatMap(topic -> scan.partitions(topic).stream())
                .toList();
    }

    Map<TopicPartition, TopicScan.Range> ranges() {
        return scan.ranges(logs());
    }

    /** As an {@link Origin} names the topic. */
    @Nullable
    String inputOf(String topic) {
        return topic.equals(topics.sentences()) ? null : topic;
    }

    private TopicPartition logOf(Origin origin) {
        return new TopicPartition(topics.holding(origin), origin.partition());
    }

    void read(Map<TopicPartition, TopicScan.Range> ranges, Consumer<Posted> action) {
        scan.read(ranges, record -> decode(record, action));
    }

    /** Those of the records that are still there. */
    Map<Origin, Posted> at(Set<Origin> origins) {
        Map<TopicPartition, NavigableSet<Long>> wanted = new HashMap<>();
        origins.forEach(origin ->
                wanted.computeIfAbsent(logOf(origin), log -> new TreeSet<>()).add(origin.offset()));
        Map<TopicPartition, TopicScan.Range> held = ranges();
        wanted.keySet().retainAll(held.keySet());
        Map<Origin, Posted> found = new HashMap<>();
        while (!wanted.isEmpty()) {
            Map<TopicPartition, TopicScan.Range> round = new HashMap<>();
            wanted.forEach((log, offsets) -> round.put(log, takeStretch(offsets, requireNonNull(held.get(log)))));
            wanted.values().removeIf(Set::isEmpty);
            scan.read(round, record -> {
                if (origins.contains(originOf(record))) {
                    decode(record, posted -> found.put(posted.origin(), posted));
                }
            });
        }
        return found;
    }

    private static TopicScan.Range takeStretch(NavigableSet<Long> offsets, TopicScan.Range held) {
        long first = offsets.first();
        long last = first;
        while (!offsets.isEmpty() && offsets.first() - last < NEAR) {
            last = requireNonNull(offsets.pollFirst());
        }
        return new TopicScan.Range(Math.max(first, held.start()), Math.min(last + 1, held.end()));
    }

    private Origin originOf(ConsumerRecord<byte[], byte[]> record) {
        return new Origin(inputOf(record.topic()), record.partition(), record.offset());
    }

    private void decode(ConsumerRecord<byte[], byte[]> record, Consumer<Posted> action) {
        byte[] value = record.value();
        Retry retry = Retry.of(record.headers());
        if (value == null
                || (value.length == 0 && Marker.of(record.headers()) != null)
                || (retry != null && !retry.batchesTopicId().equals(batchesTopicId))) {
            return;
        }
        Body body;
        try {
            body = requireNonNull(decoders.get(record.topic())).canonical(value, record.headers());
            String source = sources.get(record.topic());
            body = source == null
                    ? body
                    : Body.of(body.sentence().toBuilder().source(source).build());
        } catch (BadSentence rejectedByTheFeed) {
            return;
        }
        action.accept(new Posted(originOf(record), body, retry == null ? null : retry.rejected(), record.timestamp()));
    }
}
