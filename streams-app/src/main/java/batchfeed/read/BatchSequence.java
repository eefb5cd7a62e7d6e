package batchfeed.read;

import batchfeed.config.Topics;
import batchfeed.error.Failure;
import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Progress;
import batchfeed.protocol.Written;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Merges the batch topic's partitions into the feed's one sequence. Every partition gets every end, so whatever comes
 * next, batch {@code n} or an end before it, is at the head of partition {@code n mod partitions}.
 */
public final class BatchSequence implements FeedReader {
    private final PartitionQueues queues;
    private final int partitions;
    private final long from;
    private final Until until;
    private final Consumer<String> notices;
    private final Deque<Integer> shortened = new ArrayDeque<>();
    private long number;
    private long ends;
    private boolean finished;

    BatchSequence(PartitionQueues queues, int partitions, long from, Until until, Consumer<String> notices) {
        this.queues = queues;
        this.partitions = partitions;
        this.from = from;
        this.until = until;
        this.notices = notices;
        IntStream.range(0, partitions).filter(queues::lostItsBeginning).forEach(shortened::add);
        if (until == Until.IDLE) {
            queues.stopAtPresent();
        }
    }

    /** How far the feed's sequence has come. Every partition is told, so the first will do. */
    public static Progress latestProgress(TopicScan scan, Topics topics) {
        Deque<Progress> last = new ArrayDeque<>();
        boolean whole = false;
        for (long offsets = 4; last.isEmpty() && !whole; offsets *= 4) {
            whole = scan.last(
                    new TopicPartition(topics.batches(), 0),
                    offsets,
                    record -> last.add(Progress.of(record.headers())));
        }
        return last.isEmpty() ? new Progress(0, 0) : last.getLast();
    }

    @Override
    public @Nullable Item next(Duration wait) {
        long deadline = System.nanoTime() + wait.toNanos();
        boolean polled = false;
        while (!finished) {
            int partition = shortened.isEmpty() ? (int) (number % partitions) : shortened.getFirst();
            ConsumerRecord<byte[], byte[]> head = queues.queue(partition).peek();
            if (head != null && !shortened.isEmpty()) {
                startNoEarlierThan(head);
                shortened.removeFirst();
                if (shortened.isEmpty() && number > from) {
                    notices.accept(
                            "trim or retention has deleted the feed's first batches; starting at the oldest from which none is missing");
                }
            } else if (head != null) {
                Item item = take(queues.queue(partition).remove());
                if (item != null && hasBegun()) {
                    return item;
                }
            } else if (queues.exhausted(partition)) {
                finished = true;
            } else if (polled && deadline - System.nanoTime() <= 0) {
                return null;
            } else {
                queues.fill(Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
                polled = true;
            }
        }
        return null;
    }

    /** The ends just before the first batch that was asked for belong to earlier batches. */
    private boolean hasBegun() {
        return from == 0 || number > from;
    }

    private void startNoEarlierThan(ConsumerRecord<byte[], byte[]> oldest) {
        Progress progress = Progress.of(oldest.headers());
        // The partition's last deleted batch came a round before the first that it still has.
        number = Math.max(number, BatchIndex.firstIn(oldest, partitions) - partitions + 1);
        ends = Math.max(ends, progress.ends() - (Marker.of(oldest.headers()) == Marker.END ? 1 : 0));
    }

    private @Nullable Item take(ConsumerRecord<byte[], byte[]> record) {
        Progress progress = Progress.of(record.headers());
        if (progress.number() > number) {
            throw new Failure("batch " + number + " is missing from " + record.topic());
        }
        if (record.value() != null) {
            if (progress.number() < number) {
                return null;
            }
            number++;
            return new BatchItem(Written.batch(record));
        }
        if (progress.ends() <= ends) {
            return null;
        }
        ends = progress.ends();
        finished = until == Until.END && hasBegun();
        return new EndItem(ends);
    }

    @Override
    public boolean finished() {
        return finished;
    }

    @Override
    public void close() {
        queues.close();
    }
}
