package batchfeed.read;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Written;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reads the rejected topic. It holds no ends, so to stop at one this watches the batch topic. */
public final class RejectedRecords implements FeedReader {
    private static final Duration POLL = Duration.ofMillis(250);

    private final Cluster cluster;
    private final Topics topics;
    private final PartitionQueues queues;
    private boolean awaitingEnd;
    private long nextEndCheck = System.nanoTime();

    RejectedRecords(Cluster cluster, Topics topics, Until until, Consumer<String> notices) {
        this.cluster = cluster;
        this.topics = topics;
        queues = new PartitionQueues(cluster, topics.rejected(), Map.of(), notices);
        if (IntStream.range(0, queues.count()).anyMatch(queues::lostItsBeginning)) {
            notices.accept(
                    "trim or retention has deleted the feed's first rejected records; starting at the oldest that is left");
        }
        if (until == Until.IDLE) {
            queues.stopAtPresent();
        }
        awaitingEnd = until == Until.END;
    }

    @Override
    public @Nullable Item next(Duration wait) {
        long deadline = System.nanoTime() + wait.toNanos();
        Item item = take();
        while (item == null && !finished()) {
            if (awaitingEnd && System.nanoTime() - nextEndCheck >= 0) {
                stopIfEnded();
            }
            queues.fill(Duration.ofNanos(Math.max(0, Math.min(POLL.toNanos(), deadline - System.nanoTime()))));
            item = take();
            if (deadline - System.nanoTime() <= 0) {
                break;
            }
        }
        return item;
    }

    private @Nullable Item take() {
        for (int partition = 0; partition < queues.count(); partition++) {
            ConsumerRecord<byte[], byte[]> record = queues.queue(partition).poll();
            if (record != null) {
                return new RejectedItem(Written.rejected(record), record.offset());
            }
        }
        return null;
    }

    private void stopIfEnded() {
        nextEndCheck = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
        try (TopicScan scan = new TopicScan(cluster)) {
            if (BatchSequence.latestProgress(scan, topics).ends() == 0) {
                return;
            }
        }
        awaitingEnd = false;
        // The end's transaction may not be marked as committed here yet, so take the uncommitted end of the log.
        try (Admin admin = cluster.admin()) {
            Map<TopicPartition, OffsetSpec> latest = new HashMap<>();
            queues.partitions().forEach(partition -> latest.put(partition, OffsetSpec.latest()));
            queues.stopAt(
                    cluster.await(admin.listOffsets(latest).all(), "read " + topics.rejected()).entrySet().stream()
                            .collect(Collectors.toMap(
                                    Map.Entry::getKey, end -> end.getValue().offset())));
        }
    }

    @Override
    public boolean finished() {
        return IntStream.range(0, queues.count()).allMatch(queues::exhausted);
    }

    @Override
    public void close() {
        queues.close();
    }
}
