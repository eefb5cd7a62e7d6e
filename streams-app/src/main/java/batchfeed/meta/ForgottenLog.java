package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.record.Forgotten;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows what is forgotten in a feed's meta topic. Safe on many threads. */
public final class ForgottenLog implements AutoCloseable {
    /**
     * How old {@link #recent()} may be. A {@code forget} waits this long before it returns, so the feed knows of it when it
     * reads anything that was posted afterwards, also on an input, where no marker could tell it.
     */
    public static final Duration LAG = Duration.ofMillis(500);

    private static final Logger LOG = LoggerFactory.getLogger(ForgottenLog.class);
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final Duration SHORT_PATIENCE = Duration.ofSeconds(5);

    private final Cluster cluster;
    private final MetaTopic meta;
    private final TopicPartition log;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Map<String, byte[]> records = new HashMap<>();
    private Forgotten known = Forgotten.NOTHING;
    private long version;
    private long askedAt = System.nanoTime() - LAG.toNanos();

    /** Reads nothing yet. */
    public ForgottenLog(Cluster cluster, Topics topics) {
        this.cluster = cluster;
        meta = new MetaTopic(cluster, topics);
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
        withdrawals.forEach(each -> meta.write(Withdrawal.KEY_PREFIX + UUID.randomUUID(), each.encode()));
    }

    /** All that had been forgotten when this was called. */
    public synchronized Forgotten caughtUp() {
        try {
            catchUp(PATIENCE);
        } catch (KafkaException e) {
            throw cluster.failure("read " + log.topic(), e);
        }
        return known();
    }

    /** All that had been forgotten {@link #LAG} ago; in an outage, what was known before it. Cheap to call often. */
    public synchronized Forgotten recent() {
        if (System.nanoTime() - askedAt >= LAG.toNanos()) {
            try {
                catchUp(SHORT_PATIENCE);
            } catch (KafkaException e) {
                askedAt = System.nanoTime();
                LOG.info("what is forgotten cannot be read for now", e);
            }
        }
        return known();
    }

    /**
     * Takes out what was forgotten in inputs that have been made anew, whose offsets now stand for other sentences.
     *
     * @param inputIds Kafka's id of each input
     */
    public synchronized void dropOutdated(Map<String, String> inputIds) {
        caughtUp();
        records.forEach((key, value) -> {
            Withdrawal old = Withdrawal.parse(value, log.topic());
            List<Withdrawal.FromLog> valid = old.logs().stream()
                    .filter(each -> each.input() == null
                            || each.topicId().equals(inputIds.getOrDefault(each.input(), each.topicId())))
                    .toList();
            if (valid.size() < old.logs().size()) {
                meta.write(key, new Withdrawal(old.format(), valid, old.ids(), old.sources()).encode());
                LOG.warn(
                        "an input topic was recreated, so a 'forget' no longer applies to the sentences that came from it");
            }
        });
        caughtUp();
    }

    private void catchUp(Duration patience) {
        long start = System.nanoTime();
        long end = requireNonNull(consumer.endOffsets(List.of(log), patience).get(log));
        for (long movedAt = System.nanoTime(); consumer.position(log, patience) < end; ) {
            if (System.nanoTime() - movedAt > patience.toNanos()) {
                throw new TimeoutException();
            }
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
                note(record.key(), record.value(), record.offset());
                movedAt = System.nanoTime();
            }
        }
        askedAt = start;
    }

    private void note(byte @Nullable [] key, byte @Nullable [] value, long offset) {
        String name = key == null ? "" : new String(key, UTF_8);
        if (name.startsWith(Withdrawal.KEY_PREFIX)) {
            records.compute(name, (same, earlier) -> value);
            version = offset + 1;
        }
    }

    private Forgotten known() {
        if (known.version() != version) {
            Forgotten.Builder all = new Forgotten.Builder();
            records.values()
                    .forEach(value -> Withdrawal.parse(value, log.topic()).addTo(all));
            known = all.build(version);
        }
        return known;
    }

    @Override
    public synchronized void close() {
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
}
