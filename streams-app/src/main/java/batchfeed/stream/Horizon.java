package batchfeed.stream;

import batchfeed.error.Failure;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The latest time by which the intake is known to have read all that some topics held. Deadlines go by it and not by the
 * clock, so that a feed which lags, or was stopped, gives the same result as one that keeps up.
 */
final class Horizon {
    private static final Logger LOG = LoggerFactory.getLogger(Horizon.class);

    private final Staging staging;
    private final List<String> topics;
    private final Map<TopicPartition, Long> unread = new HashMap<>();
    private final Map<TopicPartition, Long> lastSeen = new HashMap<>();
    private long lookedAt;
    private long reached;

    Horizon(Staging staging, List<String> topics) {
        this.staging = staging;
        this.topics = topics;
    }

    /** @param wanted if it is there already, Kafka is not asked */
    long advance(long wanted, long now, Map<TopicPartition, Cursor> cursors) {
        if (reached >= wanted || wanted > now) {
            return reached;
        }
        try {
            if (unread.isEmpty()) {
                unread.putAll(topics.isEmpty() ? Map.of() : staging.topicEnds().ends(topics));
                lookedAt = now;
            }
            unread.entrySet()
                    .removeIf(end -> isRead(
                            end.getKey(),
                            cursors.getOrDefault(staging.cursorKey(end.getKey()), Cursor.START)
                                            .offset()
                                    + 1,
                            end.getValue()));
            reached = unread.isEmpty() ? lookedAt : reached;
        } catch (Failure e) {
            LOG.debug("deadlines wait until Kafka answers", e);
        }
        return reached;
    }

    /** A partition's last offsets may hold no record. Kafka is asked about that only when the intake has stopped short of them. */
    private boolean isRead(TopicPartition partition, long next, long end) {
        return next >= end
                || (Long.valueOf(next).equals(lastSeen.put(partition, next))
                        && staging.topicEnds().isEmpty(partition, next, end));
    }
}
