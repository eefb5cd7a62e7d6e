package batchfeed.post;

import batchfeed.kafka.Cluster;
import batchfeed.record.Limits;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidPidMappingException;

/**
 * A transactional producer that outlasts any pause. Kafka forgets an id that has been idle for long, so the first record
 * after a pause goes alone: if it is refused for that, it is all that a new producer has to send again. Not thread-safe.
 */
final class Transactions {
    /** The longest that a killed post's open transaction holds up the feed. */
    static final int TIMEOUT_MILLIS = 20_000;

    private static final Duration PAUSE = Duration.ofMillis(500);
    private static final int PATIENCE_MILLIS = 30_000;
    private static final int UNSENT_BYTES = 16 << 20;

    private final Supplier<KafkaProducer<byte[], byte[]>> producers;
    private final Runnable checkNoSuccessor;
    private KafkaProducer<byte[], byte[]> producer;
    private boolean started;
    private boolean open;
    private long idleSince;

    /** @param checkNoSuccessor throws if another has used the id meanwhile, which Kafka no longer remembers */
    Transactions(Cluster cluster, String id, int partitions, Runnable checkNoSuccessor) {
        this.checkNoSuccessor = checkNoSuccessor;
        producers = () -> newProducer(cluster, id, partitions);
        producer = producers.get();
    }

    /** Stops any other producer with this id, and aborts its open transaction. Sending does so too. */
    void takeOver() {
        if (!started) {
            producer.initTransactions();
            started = true;
            idleSince = System.nanoTime();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A record that fails makes the commit fail.
    void send(ProducerRecord<byte[], byte[]> record) {
        if (open) {
            producer.send(record);
            return;
        }
        takeOver();
        producer.beginTransaction();
        open = true;
        Future<RecordMetadata> sent = producer.send(record);
        if (System.nanoTime() - idleSince > PAUSE.toNanos() && wasForgotten(sent)) {
            close(Duration.ZERO);
            checkNoSuccessor.run();
            producer = producers.get();
            producer.initTransactions();
            checkNoSuccessor.run();
            producer.beginTransaction();
            producer.send(record);
        }
    }

    void commit() {
        producer.commitTransaction();
        open = false;
        idleSince = System.nanoTime();
    }

    /** Given time, this aborts the open transaction. Otherwise its timeout will. */
    void close(Duration wait) {
        producer.close(wait);
    }

    private boolean wasForgotten(Future<RecordMetadata> sent) {
        producer.flush();
        try {
            sent.get();
            return false;
        } catch (ExecutionException e) {
            if (ExceptionUtils.indexOfType(e, InvalidPidMappingException.class) < 0) {
                throw new KafkaException(e.getCause());
            }
            return true;
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }

    private static KafkaProducer<byte[], byte[]> newProducer(Cluster cluster, String id, int partitions) {
        return cluster.producer(
                Map.of(
                        "batch.size",
                        Math.min(Limits.PACK_BYTES, UNSENT_BYTES / partitions),
                        // Nothing can be read before its commit, which sends what still lingers.
                        "linger.ms",
                        1000,
                        "compression.type",
                        "zstd",
                        "send.buffer.bytes",
                        -1,
                        // The broker asks a new transaction to retry while it finishes the last one.
                        "retry.backoff.ms",
                        20,
                        "request.timeout.ms",
                        TIMEOUT_MILLIS),
                Map.of(
                        "max.block.ms",
                        PATIENCE_MILLIS,
                        "max.request.size",
                        Limits.SENTENCE_BYTES + Limits.RECORD_OVERHEAD_BYTES,
                        "acks",
                        "all",
                        "enable.idempotence",
                        true,
                        "transactional.id",
                        id,
                        "transaction.timeout.ms",
                        TIMEOUT_MILLIS));
    }
}
