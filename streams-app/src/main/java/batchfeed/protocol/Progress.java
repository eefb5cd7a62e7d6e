package batchfeed.protocol;

import batchfeed.error.Failure;
import org.apache.kafka.common.header.Headers;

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
        HeaderText.add(headers, NUMBER_HEADER, number);
        HeaderText.add(headers, ENDS_HEADER, ends);
        Written.addVersion(headers);
    }

    public void addToProgressRecord(Headers headers) {
        HeaderText.add(headers, NEXT_HEADER, number);
        HeaderText.add(headers, ENDS_HEADER, ends);
    }

    /** @throws Failure if the record was not written by a feed */
    public static Progress of(Headers headers) {
        String number = HeaderText.of(headers, NUMBER_HEADER);
        try {
            return new Progress(
                    Long.parseLong(number.isEmpty() ? HeaderText.of(headers, NEXT_HEADER) : number),
                    Long.parseLong(HeaderText.of(headers, ENDS_HEADER)));
        } catch (NumberFormatException e) {
            throw new Failure("the batch topic holds a record that no feed wrote; only the feed may write there", e);
        }
    }
}
