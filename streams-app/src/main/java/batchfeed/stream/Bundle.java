package batchfeed.stream;

import batchfeed.primitive.Slices;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeaders;

/**
 * Consecutive records of a sentence partition that pass through Kafka Streams as one, in a header of an empty record.
 * So Streams' queues, contexts and metrics work once for each bundle. Without bundles, a feed takes 43% more CPU.
 *
 * <p>The carrier has the offset of the first. Streams commits the offset of the next record in its queue, or else the
 * consumer's position, so a commit falls between two bundles. A bundle exists only in memory, so no producer can forge one.
 */
record Bundle(List<ConsumerRecord<byte[], byte[]>> records) implements Header {
    private static final String KEY = "batchfeed-bundle";

    /** Streams can commit, punctuate and stop only between bundles, so each is a small piece of work. */
    private static final int MOST_RECORDS = 256;

    private static final int MOST_BYTES = 64 << 10;

    /** The same records, with those of some topics in bundles. */
    static ConsumerRecords<byte[], byte[]> pack(ConsumerRecords<byte[], byte[]> polled, Collection<String> topics) {
        Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> packed = new HashMap<>();
        for (TopicPartition partition : polled.partitions()) {
            List<ConsumerRecord<byte[], byte[]>> records = polled.records(partition);
            packed.put(partition, topics.contains(partition.topic()) ? carriers(records) : records);
        }
        return new ConsumerRecords<>(packed, polled.nextOffsets());
    }

    /** The bundle that a record with these headers carries. Without it, sentences would be lost in silence. */
    static Bundle in(Iterable<Header> headers) {
        Iterator<Header> all = headers.iterator();
        if (all.hasNext() && all.next() instanceof Bundle bundle) {
            return bundle;
        }
        throw new IllegalStateException("Kafka Streams has handed on a record without its bundle");
    }

    @Override
    public String key() {
        return KEY;
    }

    @Override
    public byte[] value() {
        return new byte[0];
    }

    private static List<ConsumerRecord<byte[], byte[]>> carriers(List<ConsumerRecord<byte[], byte[]>> records) {
        return Slices.of(records, MOST_RECORDS, MOST_BYTES, ConsumerRecord::serializedValueSize).stream()
                .map(slice -> new Bundle(List.copyOf(slice)).carrier())
                .toList();
    }

    ConsumerRecord<byte[], byte[]> carrier() {
        ConsumerRecord<byte[], byte[]> first = records.get(0);
        return new ConsumerRecord<>(
                first.topic(),
                first.partition(),
                first.offset(),
                first.timestamp(),
                first.timestampType(),
                ConsumerRecord.NULL_SIZE,
                ConsumerRecord.NULL_SIZE,
                null,
                null,
                new RecordHeaders(new Header[] {this}),
                first.leaderEpoch());
    }
}
