package batchfeed.read;

import batchfeed.config.Topics;
import batchfeed.kafka.TopicScan;
import batchfeed.protocol.Progress;
import batchfeed.protocol.Written;
import batchfeed.record.Batch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Finds places in the batch topic by bisection: along each partition, both the numbers and the times only rise. */
public record BatchIndex(TopicScan scan, Topics topics, int partitions) {
    /** The numbers from the oldest batch that is left up to the next that will be made. */
    public TopicScan.Range numbers() {
        long next = BatchSequence.latestProgress(scan, topics).number();
        long oldest = next;
        for (TopicPartition log : logs()) {
            oldest = Math.min(
                    oldest,
                    scan.firstFrom(log, 0)
                            .map(record -> firstIn(record, partitions))
                            .orElse(next));
        }
        return new TopicScan.Range(oldest, next);
    }

    public List<TopicPartition> logs() {
        return IntStream.range(0, partitions)
                .mapToObj(partition -> new TopicPartition(topics.batches(), partition))
                .toList();
    }

    public Optional<Batch> batch(long number) {
        TopicPartition log = new TopicPartition(topics.batches(), (int) (number % partitions));
        List<Batch> found = new ArrayList<>();
        long[] reached = {0};
        scan.readUntil(
                Map.of(log, scan.range(log).from(offsetOf(log, number))),
                record -> {
                    reached[0] = Progress.of(record.headers()).number();
                    if (reached[0] == number && record.value() != null) {
                        found.add(Written.batch(record).batch());
                    }
                },
                only -> !found.isEmpty() || reached[0] > number);
        return found.stream().findFirst();
    }

    /** An offset that has before it all of the partition's records which precede this batch, and no others. */
    public long offsetOf(TopicPartition log, long number) {
        TopicScan.Range range = scan.range(log);
        long[] between = {range.start(), range.end()};
        while (between[0] < between[1]) {
            long middle = (between[0] + between[1]) / 2;
            long before = between[0];
            boolean[] any = {false};
            // A fetch brings many records, and each of them narrows the search.
            scan.readUntil(
                    Map.of(log, new TopicScan.Range(middle, between[1])),
                    record -> {
                        any[0] = true;
                        if (Progress.of(record.headers()).number() < number) {
                            between[0] = record.offset() + 1;
                        } else if (between[0] > before) {
                            between[1] = between[0];
                        }
                    },
                    only -> any[0]);
            between[1] = between[0] == before ? middle : between[1];
        }
        return between[0];
    }

    /** The number of the first batch of a record's partition from that record on, be it made or not. */
    static long firstIn(ConsumerRecord<byte[], byte[]> record, int partitions) {
        long next = Progress.of(record.headers()).number();
        return next + Math.floorMod(record.partition() - next, partitions);
    }
}
