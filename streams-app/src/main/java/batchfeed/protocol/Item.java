package batchfeed.protocol;

import batchfeed.record.Body;
import batchfeed.record.Origin;
import batchfeed.record.Rejected;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What passes from a topic or a file, through the intake, to a window. */
public sealed interface Item {
    /** @param retried where it was rejected, if it is a retry */
    record Posted(Origin origin, Body body, @Nullable Origin retried) implements Item {}

    record Refused(Rejected rejected) implements Item {}

    /** The sentence with this id has been corrected, so its old form must go. */
    record Withdrawn(String id) implements Item {}

    /**
     * @param shares those of a {@link Marker#MIX}
     * @param configured the config's when it was sent, if it tells
     */
    record Marked(Marker marker, int partition, Map<String, Double> shares, Map<String, Double> configured)
            implements Item {
        public Marked(Marker marker, int partition) {
            this(marker, partition, Map.of(), Map.of());
        }
    }

    /** A record that is meant for another feed. */
    record Skipped() implements Item {}
}
