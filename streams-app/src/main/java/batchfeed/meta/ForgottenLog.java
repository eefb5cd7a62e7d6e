package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** Follows what is forgotten in a feed's meta topic. Safe on many threads. */
public final class ForgottenLog implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Cluster cluster;
    private final Topics topics;
    private final TopicPartition log;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Map<String, Withdrawal> records = new HashMap<>();
    private Forgotten known = Forgotten.NOTHING;
    private boolean changed;
    private long lastPoll = System.nanoTime();

    /** Reads nothing yet. */
    public ForgottenLog(Cluster cluster, Topics topics) {
        this.cluster = cluster;
        this.topics = topics;
        log = new TopicPartition(topics.meta(), 0);
        consumer = cluster.consumer();
        consumer.assign(List.of(log));
        consumer.seekToBeginning(List.of(log));
    }

    public static Forgotten read(Cluster cluster, Topics topics) {
        try (ForgottenLog log = new ForgottenLog(cluster, topics)) {
            return log.caughtUp();
        }
    }

    /** Each has a key of its own, so that compaction keeps them all. */
    public void append(List<Withdrawal> withdrawals) {
        withdrawals.forEach(
                each -> new MetaTopic(cluster, topics).write(Withdrawal.KEY_PREFIX + UUID.randomUUID(), each.encode()));
    }

    /** All that had been forgotten when this was called. */
    public synchronized Forgotten caughtUp() {
        try {
            long end = requireNonNull(consumer.endOffsets(List.of(log)).get(log));
            long start = System.nanoTime();
            while (consumer.position(log) < end) {
                if (System.nanoTime() - start > PATIENCE.toNanos()) {
                    throw new TimeoutException();
                }
                poll(POLL);
            }
        } catch (KafkaException e) {
            throw cluster.failure("read " + log.topic(), e);
        }
        return known();
    }

    /** Waits for nothing, and lags by a fraction of a second while it is called often. */
    public synchronized Forgotten latest() {
        if (System.nanoTime() - lastPoll > POLL.toNanos()) {
            try {
                poll(Duration.ZERO);
            } catch (KafkaException e) {
                throw cluster.failure("read " + log.topic(), e);
            }
        }
        return known();
    }

    /** Deletes the records of topics that have been made anew, whose offsets now stand for other sentences. */
    public synchronized void dropOutdated() {
        caughtUp();
        if (records.isEmpty()) {
            return;
        }
        Map<String, String> ids = topicIds();
        Map.copyOf(records).forEach((key, record) -> {
            if (!record.topicId().equals(ids.getOrDefault(record.topic(), record.topicId()))) {
                new MetaTopic(cluster, topics).write(key, null);
            }
        });
        caughtUp();
    }

    /** Of the topics that the feed reads sentences from. */
    public Map<String, String> topicIds() {
        try (Admin admin = cluster.admin()) {
            Map<String, String> ids = new HashMap<>();
            cluster.await(
                            admin.describeTopics(topics.posted()).allTopicNames(),
                            "describe " + String.join(", ", topics.posted()))
                    .forEach((name, topic) -> ids.put(name, topic.topicId().toString()));
            return ids;
        }
    }

    private void poll(Duration wait) {
        lastPoll = System.nanoTime();
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(wait)) {
            String key = record.key() == null ? "" : new String(record.key(), UTF_8);
            if (key.startsWith(Withdrawal.KEY_PREFIX)) {
                records.compute(
                        key,
                        (same, earlier) ->
                                record.value() == null ? null : Withdrawal.parse(record.value(), log.topic()));
                changed = true;
            }
        }
    }

    private Forgotten known() {
        if (changed) {
            known = combine(records.values(), topics.sentences());
            changed = false;
        }
        return known;
    }

    public static Forgotten combine(Collection<Withdrawal> records, String sentencesTopic) {
        Forgotten.Builder all = new Forgotten.Builder(Withdrawal::digest);
        for (Withdrawal record : records) {
            String input = record.topic().equals(sentencesTopic) ? null : record.topic();
            long offset = 0;
            for (int i = 0; i < record.runs().length; i += 2) {
                offset += record.runs()[i];
                all.run(new Origin(input, record.partition(), offset), record.runs()[i + 1]);
                offset += record.runs()[i + 1];
            }
            all.names(new Origin(input, record.partition(), record.before()), record.ids(), record.sources());
        }
        return all.build();
    }

    @Override
    public synchronized void close() {
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
}
