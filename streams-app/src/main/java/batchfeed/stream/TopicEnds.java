package batchfeed.stream;

import batchfeed.error.Failure;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Tells how far topics reach, and whether anything in them is left to read. Its methods throw {@link Failure} in an outage. */
interface TopicEnds {
    /** Where each partition ends now, with what is not committed yet. */
    Map<TopicPartition, Long> ends(List<String> topics);

    /** Whether these offsets are known to hold no committed record, but only transactions' marks or gaps. */
    boolean isEmpty(TopicPartition partition, long from, long to);
}
