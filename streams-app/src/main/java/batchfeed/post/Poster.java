package batchfeed.post;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import batchfeed.protocol.Marker;
import batchfeed.record.Limits;
import batchfeed.record.Sentence;
import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Sends sentences and markers to a feed, dealing the sentences over its partitions in turn.
 *
 * <p>It writes in short transactions. A timer commits each one, so the feed never waits for a caller whose input has
 * stalled. Any thread may call {@link #close}.
 */
public final class Poster implements AutoCloseable {
    private static final long COMMIT_MILLIS = 200;
    // The longest that a killed post's open transaction holds up the feed.
    private static final int TRANSACTION_MILLIS = 20_000;
    private static final int PATIENCE_MILLIS = 30_000;
    private static final int UNSENT_BYTES = 16 << 20;

    private final Cluster cluster;
    private final FeedDescription feed;
    private final String topic;
    private final int partitions;
    private final String key;
    private final PostLog log;
    private final SentenceWriter writer;
    private final KafkaProducer<byte[], byte[]> producer;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(task -> {
        Thread thread = new Thread(task, "post-commit");
        thread.setDaemon(true);
        return thread;
    });
    // Fair, or a busy sender would keep the timer out.
    private final ReentrantLock lock = new ReentrantLock(true);
    private final AtomicLong committedSentences = new AtomicLong();
    private final AtomicLong committedMarkers = new AtomicLong();
    private @Nullable Journal journal;
    private @Nullable Failure failure;
    private boolean inTransaction;
    private int nextPartition;
    private long sentences;
    private long markers;

    /**
     * A post that nothing resumes, and that runs beside any other.
     *
     * @throws Failure if the feed has never run
     */
    public Poster(Cluster cluster, FeedConfig config) {
        this(cluster, config, UUID.randomUUID().toString());
    }

    /** Takes over from any earlier post with this key: that one stops, and its open transaction is aborted. */
    Poster(Cluster cluster, FeedConfig config, String key) {
        feed = FeedDescription.read(cluster, config);
        this.cluster = cluster;
        this.key = key;
        topic = feed.sentencesTopic();
        partitions = feed.sentencePartitions();
        // Many short posts must not all begin at the same partition.
        nextPartition = ThreadLocalRandom.current().nextInt(partitions);
        log = new PostLog(cluster, config.topics());
        writer = SentenceWriter.of(cluster, feed);
        producer = new KafkaProducer<>(
                settings(cluster, feed.name() + ".post." + key, partitions),
                new ByteArraySerializer(),
                new ByteArraySerializer());
        try {
            producer.initTransactions();
        } catch (KafkaException e) {
            producer.close(Duration.ZERO);
            throw explain(e);
        }
        var unused = timer.scheduleWithFixedDelay(this::commit, COMMIT_MILLIS, COMMIT_MILLIS, TimeUnit.MILLISECONDS);
    }

    public void post(Sentence sentence) {
        byte[] value = writer.write(sentence);
        inTransaction(() -> {
            send(new ProducerRecord<>(topic, nextPartition, null, value));
            nextPartition = (nextPartition + 1) % partitions;
            sentences++;
            if (journal != null) {
                journal.sent(value);
            }
        });
    }

    /** Sends the marker to every partition, all or none. */
    public void mark(Marker marker) {
        inTransaction(() -> {
            for (int partition = 0; partition < partitions; partition++) {
                ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, partition, null, null);
                marker.addTo(record.headers());
                send(record);
            }
            markers++;
            if (journal != null) {
                journal.sent(marker);
            }
        });
    }

    /** Returns when everything sent so far has been committed. */
    public void commit() {
        locked(() -> {
            if (inTransaction) {
                if (journal != null) {
                    send(log.entry(key, journal.position()));
                }
                producer.commitTransaction();
                inTransaction = false;
                committedSentences.set(sentences);
                committedMarkers.set(markers);
            }
        });
    }

    /** The sentences that are known to have been committed. */
    public long sentences() {
        return committedSentences.get();
    }

    public long markers() {
        return committedMarkers.get();
    }

    public String topic() {
        return topic;
    }

    /** Commits what has been sent, unless Kafka has failed before. */
    @Override
    public void close() {
        lock.lock();
        try {
            if (failure == null) {
                commit();
            }
        } finally {
            failure = requireNonNullElse(failure, new Failure("the post was stopped"));
            timer.shutdown();
            producer.close(Duration.ZERO);
            lock.unlock();
        }
    }

    FeedDescription feed() {
        return feed;
    }

    byte[] valueOf(Sentence sentence) {
        return writer.write(sentence);
    }

    Map<String, JsonNode> positions() {
        return log.read();
    }

    /** From now on, commits the journal's position with every transaction. */
    void keep(Journal kept) {
        locked(() -> journal = kept);
    }

    /** Changes the journal's position, and commits it even if nothing was sent. */
    void amend(Runnable change) {
        inTransaction(change);
        commit();
    }

    private void inTransaction(Runnable work) {
        locked(() -> {
            if (!inTransaction) {
                producer.beginTransaction();
                inTransaction = true;
            }
            work.run();
        });
    }

    /** After one failure nothing more is done, so that what has been committed is always a prefix of the input. */
    private void locked(Runnable work) {
        lock.lock();
        try {
            if (failure != null) {
                throw failure;
            }
            work.run();
        } catch (KafkaException | IllegalStateException e) {
            failure = explain(e);
            abandonTransaction();
            throw failure;
        } finally {
            lock.unlock();
        }
    }

    private void abandonTransaction() {
        // Closing gracefully aborts the transaction if the broker is there. If it is not, its timeout will.
        producer.close(Duration.ofSeconds(2));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A record that fails makes the commit fail.
    private void send(ProducerRecord<byte[], byte[]> record) {
        producer.send(record);
    }

    private Failure explain(RuntimeException error) {
        Throwable cause = ExceptionUtils.getRootCause(error);
        if (cause instanceof ProducerFencedException || cause instanceof InvalidProducerEpochException) {
            return new Failure(
                    "another post of the same input has taken over, or this one stood still for more than "
                            + TRANSACTION_MILLIS / 1000 + " s",
                    error);
        }
        Throwable known = ExceptionUtils.throwableOfType(error, ApiException.class);
        return cluster.failure("write " + topic, requireNonNullElse(known, cause));
    }

    private static Map<String, Object> settings(Cluster cluster, String transactionalId, int partitions) {
        Map<String, Object> settings = cluster.clientSettings();
        settings.putIfAbsent("batch.size", Math.min(256 * 1024, UNSENT_BYTES / partitions));
        settings.putIfAbsent("linger.ms", 50);
        settings.putIfAbsent("send.buffer.bytes", -1);
        // The broker asks a new transaction to retry while it finishes the last one.
        settings.putIfAbsent("retry.backoff.ms", 20);
        if (!settings.containsKey("delivery.timeout.ms")) {
            settings.putIfAbsent("request.timeout.ms", TRANSACTION_MILLIS);
        }
        settings.put("max.block.ms", PATIENCE_MILLIS);
        settings.put("max.request.size", Limits.SENTENCE_BYTES + Limits.RECORD_OVERHEAD_BYTES);
        settings.put("acks", "all");
        settings.put("enable.idempotence", true);
        settings.put("transactional.id", transactionalId);
        settings.put("transaction.timeout.ms", TRANSACTION_MILLIS);
        return settings;
    }
}
