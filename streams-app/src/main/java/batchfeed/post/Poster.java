package batchfeed.post;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import batchfeed.protocol.HeaderText;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Retry;
import batchfeed.record.Sentence;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.zip.CRC32;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.jspecify.annotations.Nullable;

/**
 * Sends sentences and markers to a feed, dealing the sentences over its partitions in turn, or by id if the feed joins.
 *
 * <p>It writes in short transactions. A timer commits each one, so the feed never waits for a caller whose input has
 * stalled. Any thread may call {@link #close}.
 */
public final class Poster implements AutoCloseable {
    /** A transaction costs a broker that syncs about ten writes to disk. */
    private static final long COMMIT_MILLIS = 500;

    private final Cluster cluster;
    private final FeedDescription feed;
    private final String topic;
    private final int partitions;
    private final String key;
    private final PostLog log;
    private final SentenceWriter writer;
    private final Transactions transactions;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(task -> {
        Thread thread = new Thread(task, "post-commit");
        thread.setDaemon(true);
        return thread;
    });
    // Fair, or a busy sender would keep the timer out.
    private final ReentrantLock lock = new ReentrantLock(true);
    private final AtomicLong committedSentences = new AtomicLong();
    private final AtomicLong committedMarkers = new AtomicLong();
    private Consumer<Sentence> beforeEach = sentence -> {};
    private @Nullable Journal journal;
    private PostLog.@Nullable Position logged;
    private @Nullable Failure failure;
    private boolean uncommitted;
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

    /** An earlier post with this key runs on until this one sends, or {@linkplain #takeOver takes over}. */
    Poster(Cluster cluster, FeedConfig config, String key) {
        feed = FeedDescription.read(cluster, config);
        this.cluster = cluster;
        this.key = key;
        topic = feed.sentencesTopic();
        partitions = feed.sentencePartitions();
        // Many short posts must not all begin at the same partition.
        nextPartition = ThreadLocalRandom.current().nextInt(partitions);
        log = new PostLog(cluster, config.topics().posts());
        writer = SentenceWriter.of(cluster, feed);
        transactions = new Transactions(cluster, feed.name() + ".post." + key, partitions, this::checkNoSuccessor);
        var unused = timer.scheduleWithFixedDelay(this::commit, COMMIT_MILLIS, COMMIT_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** Shows each sentence to the watcher first, which may hold the post back. */
    public void watch(Consumer<Sentence> watcher) {
        beforeEach = beforeEach.andThen(watcher);
    }

    public void post(Sentence sentence) {
        post(sentence, null);
    }

    void post(Sentence sentence, @Nullable Retry retry) {
        byte[] value = writer.write(sentence);
        beforeEach.accept(sentence);
        inTransaction(() -> {
            ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, partitionOf(sentence), null, value);
            if (retry != null) {
                retry.addTo(record.headers());
            }
            transactions.send(record);
            sentences++;
            if (journal != null) {
                journal.sent(value);
            }
        });
    }

    /** Sends the marker to every partition, all or none. */
    public void mark(Marker marker) {
        mark(marker, Map.of());
    }

    public void mark(Marker marker, Map<String, String> headers) {
        inTransaction(() -> {
            for (int partition = 0; partition < partitions; partition++) {
                ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, partition, null, null);
                marker.addTo(record.headers());
                headers.forEach((name, text) -> HeaderText.add(record.headers(), name, text));
                transactions.send(record);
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
            if (uncommitted) {
                PostLog.Position position = journal == null ? null : journal.position();
                if (position != null) {
                    transactions.send(log.entry(key, position));
                }
                transactions.commit();
                uncommitted = false;
                logged = position;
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

    /** As it was when the post began. */
    public FeedDescription feed() {
        return feed;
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
            transactions.close(Duration.ZERO);
            lock.unlock();
        }
    }

    byte[] valueOf(Sentence sentence) {
        return writer.write(sentence);
    }

    PostLog log() {
        return log;
    }

    /** Stops any other post with this key, aborts its open transaction, and gives the position that it came to. */
    <P extends PostLog.Position> @Nullable P takeOver(Class<P> type) {
        locked(transactions::takeOver);
        P position = log.read(type).get(key);
        locked(() -> logged = position);
        return position;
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

    /** Only a partition keeps order, and a correction must follow what it corrects. Python's _sender.py chooses alike. */
    private int partitionOf(Sentence sentence) {
        String id = sentence.id();
        if (feed.join() && id != null && !id.isEmpty()) {
            CRC32 hash = new CRC32();
            hash.update(id.getBytes(UTF_8));
            return (int) (hash.getValue() % partitions);
        }
        nextPartition = (nextPartition + 1) % partitions;
        return nextPartition;
    }

    private void checkNoSuccessor() {
        if (journal != null
                && !Objects.equals(
                        logged, log.read(journal.position().getClass()).get(key))) {
            throw new ProducerFencedException("the position has moved");
        }
    }

    private void inTransaction(Runnable work) {
        locked(() -> {
            uncommitted = true;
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
        } catch (KafkaException | IllegalStateException | Failure e) {
            if (failure == null) {
                failure = e instanceof Failure known ? known : explain(e);
                transactions.close(Duration.ofSeconds(2));
            }
            throw failure;
        } finally {
            lock.unlock();
        }
    }

    private Failure explain(RuntimeException error) {
        Throwable cause = ExceptionUtils.getRootCause(error);
        if (cause instanceof ProducerFencedException
                || cause instanceof InvalidProducerEpochException
                || cause instanceof InvalidTxnStateException) {
            return new Failure(
                    "another post of the same input has taken over, or this one stood still for more than "
                            + Transactions.TIMEOUT_MILLIS / 1000 + " s",
                    error);
        }
        Throwable known = ExceptionUtils.throwableOfType(error, ApiException.class);
        return cluster.failure("write " + topic, requireNonNullElse(known, cause));
    }
}
