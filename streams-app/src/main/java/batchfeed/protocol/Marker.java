package batchfeed.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.Settings;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** A record with no value that closes its partition's window. {@code END} also ends the epoch. */
public enum Marker {
    FLUSH,
    END;

    public static final String HEADER = "batchfeed-marker";

    public void addTo(Headers headers) {
        headers.add(HEADER, Settings.nameOf(this).getBytes(UTF_8));
    }

    /** The marker that these headers name, if any. */
    public static @Nullable Marker of(Headers headers) {
        Header header = headers.lastHeader(HEADER);
        String name = header == null || header.value() == null ? "" : new String(header.value(), UTF_8);
        return name.equalsIgnoreCase("end") ? END : name.equalsIgnoreCase("flush") ? FLUSH : null;
    }
}
