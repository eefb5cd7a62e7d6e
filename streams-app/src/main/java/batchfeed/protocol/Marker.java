package batchfeed.protocol;

import batchfeed.config.Settings;
import org.apache.commons.lang3.EnumUtils;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** A record with no value that tells the feed something, in order with the sentences. */
public enum Marker {
    /** Closes its partition's window. */
    FLUSH,
    /** The same, and ends the epoch. */
    END,
    /** Labels have been added in the meta topic. */
    LABELS,
    /** The shares in {@link #SHARES_HEADER} apply from here. */
    MIX,
    /** Sentences have been forgotten in the meta topic. It only wakes an idle feed. */
    FORGET;

    public static final String HEADER = "batchfeed-marker";

    /** On a marker that changes one feed: its name. Other feeds on the topic pass over it. */
    public static final String FEED_HEADER = "batchfeed-feed";

    public static final String SHARES_HEADER = "batchfeed-shares";

    /** The config's shares when those were set. Each change holds only while its pool's stays the same. */
    public static final String CONFIGURED_HEADER = "batchfeed-configured";

    public void addTo(Headers headers) {
        HeaderText.add(headers, HEADER, Settings.nameOf(this));
    }

    /** The marker that these headers name, if any. */
    public static @Nullable Marker of(Headers headers) {
        return EnumUtils.getEnumIgnoreCase(Marker.class, HeaderText.of(headers, HEADER));
    }
}
