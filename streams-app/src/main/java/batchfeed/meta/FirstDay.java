package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.LocalDate;
import java.time.ZoneOffset;

/** The day on which a feed was made, in UTC. It is noted under the batches topic's id, so that a reset begins anew. */
public final class FirstDay {
    private static final String KEY_PREFIX = "first-day:";

    private FirstDay() {}

    /** Notes today, unless a day is noted. */
    public static LocalDate of(MetaTopic meta, String batchesTopicId) {
        String key = KEY_PREFIX + batchesTopicId;
        return meta.read(key)
                .map(noted -> LocalDate.parse(new String(noted, UTF_8)))
                .orElseGet(() -> {
                    LocalDate today = LocalDate.now(ZoneOffset.UTC);
                    meta.write(key, today.toString().getBytes(UTF_8));
                    return today;
                });
    }
}
