package batchfeed.protocol;

import batchfeed.record.Origin;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * The header of a rejected sentence that is posted again. Only the feed that rejected it takes it: any other has the
 * original.
 *
 * @param batchesTopicId stands for that feed, until it is reset
 * @param rejected the position that it was rejected at
 */
public record Retry(String batchesTopicId, Origin rejected) {
    private static final String HEADER = "batchfeed-retry";
    private static final Pattern FORM = Pattern.compile("(\\S+) (\\d{1,9}) (\\d{1,18})(?: (\\S{1,249}))?");

    public void addTo(Headers headers) {
        HeaderText.add(
                headers,
                HEADER,
                batchesTopicId + " " + rejected.partition() + " " + rejected.offset()
                        + (rejected.input() == null ? "" : " " + rejected.input()));
    }

    public static @Nullable Retry of(Headers headers) {
        String text = HeaderText.of(headers, HEADER);
        Matcher parts = text.isEmpty() ? null : FORM.matcher(text);
        return parts == null || !parts.matches()
                ? null
                : new Retry(
                        parts.group(1),
                        new Origin(parts.group(4), Integer.parseInt(parts.group(2)), Long.parseLong(parts.group(3))));
    }
}
