package batchfeed.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Where a record of the batch topic stands in the feed's sequence; every record there carries this in its headers.
 *
 * @param number a batch's own number; on a progress record, the number that the next batch will have
 * @param ends the ends so far, counting the one that this record announces
 */
public record Progress(long number, long ends) {
    public static final String NUMBER_HEADER = "batchfeed-number";
    public static final String NEXT_HEADER = "batchfeed-next";
    public static final String ENDS_HEADER = "batchfeed-ends";

    public void addToBatch(Headers headers) {
        headers.add(NUMBER_HEADER, digits(number)).add(ENDS_HEADER, digits(ends));
    }

    public void addToProgressRecord(Headers headers) {
        headers.add(NEXT_HEADER, digits(number)).add(ENDS_HEADER, digits(ends));
    }

    /** @throws Failure if the record was not written by a feed */
    public static Progress of(Headers headers) {
        Header number = headers.lastHeader(NUMBER_HEADER);
        return new Progress(
                parse(number != null ? number : headers.lastHeader(NEXT_HEADER)),
                parse(headers.lastHeader(ENDS_HEADER)));
    }

    private static byte[] digits(long value) {
        return Long.toString(value).getBytes(UTF_8);
    }

    private static long parse(@Nullable Header header) {
        try {
            return Long.parseLong(header == null || header.value() == null ? "" : new String(header.value(), UTF_8));
        } catch (NumberFormatException e) {
            throw new Failure("the batch topic holds a record that no feed wrote; only the feed may write there", e);
        }
    }
}
