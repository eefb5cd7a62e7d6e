package batchfeed.parquet;

import java.io.IOException;
import org.apache.commons.lang3.Validate;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesReader;

/**
 * Holds the counts inside a page to the page's own. The library's decoders allocate whatever those claim, so that a few
 * damaged bytes would end the process for lack of memory.
 */
final class PageCounts {
    // Writers fill their last group of values up.
    private static final int PADDING = 1 << 16;

    private final int values;

    private PageCounts(int values) {
        this.values = values;
    }

    static DataPageV1 checked(DataPageV1 page, ColumnDescriptor column) throws IOException {
        PageCounts counts = new PageCounts(page.getValueCount());
        ByteBufferInputStream bytes = page.getBytes().toInputStream();
        counts.levels(bytes, page.getRlEncoding(), BytesUtils.getWidthFromMaxInt(column.getMaxRepetitionLevel()));
        counts.levels(bytes, page.getDlEncoding(), BytesUtils.getWidthFromMaxInt(column.getMaxDefinitionLevel()));
        counts.data(bytes, page.getValueEncoding());
        return page;
    }

    static DataPageV2 checked(DataPageV2 page, ColumnDescriptor column) throws IOException {
        PageCounts counts = new PageCounts(page.getValueCount());
        counts.runs(
                page.getRepetitionLevels().toInputStream(),
                BytesUtils.getWidthFromMaxInt(column.getMaxRepetitionLevel()));
        counts.runs(
                page.getDefinitionLevels().toInputStream(),
                BytesUtils.getWidthFromMaxInt(column.getMaxDefinitionLevel()));
        counts.data(page.getData().toInputStream(), page.getDataEncoding());
        return page;
    }

    @SuppressWarnings("deprecation") // Old files have it.
    private void levels(ByteBufferInputStream bytes, Encoding encoding, int bits) throws IOException {
        Validate.isTrue(encoding == Encoding.RLE || encoding == Encoding.BIT_PACKED, "a wrong encoding of levels");
        if (encoding == Encoding.BIT_PACKED) {
            bytes.skipFully(((long) values * bits + 7) / 8);
        } else if (bits > 0) {
            runs(bytes.sliceStream(BytesUtils.readIntLittleEndian(bytes)), bits);
        }
    }

    private void data(ByteBufferInputStream bytes, Encoding encoding) throws IOException {
        if (bytes.available() == 0) {
            return;
        }
        if (encoding.usesDictionary()) {
            runs(bytes, bytes.read());
        } else if (encoding == Encoding.RLE) {
            levels(bytes, encoding, 1);
        } else if (encoding == Encoding.DELTA_BINARY_PACKED || encoding == Encoding.DELTA_LENGTH_BYTE_ARRAY) {
            deltaHeader(bytes);
        } else if (encoding == Encoding.DELTA_BYTE_ARRAY) {
            int longest = bytes.available();
            int count = deltaHeader(bytes);
            DeltaBinaryPackingValuesReader prefixes = new DeltaBinaryPackingValuesReader();
            prefixes.initFromPage(count, bytes);
            for (int i = 0; i < count; i++) {
                Validate.inclusiveBetween(0, longest, prefixes.readInteger(), "a wrong length of a prefix");
            }
            deltaHeader(bytes);
        }
    }

    /** Each run is one value repeated, or groups of eight values. */
    private void runs(ByteBufferInputStream bytes, int bits) throws IOException {
        for (long seen = 0; seen < values && bytes.available() > 0; ) {
            int header = BytesUtils.readUnsignedVarInt(bytes);
            long count = Integer.toUnsignedLong(header) >> 1;
            boolean isGroups = (header & 1) == 1;
            long length = isGroups ? count * bits : (bits + 7) / 8;
            Validate.isTrue(!isGroups || length <= bytes.available() + (long) PADDING, "a run is longer than its page");
            seen += isGroups ? bounded(8 * count) : count;
            bytes.skipFully(Math.min(length, bytes.available()));
        }
    }

    /** Gives the number of values, and leaves the header unread. */
    private int deltaHeader(ByteBufferInputStream bytes) throws IOException {
        bytes.mark(PADDING);
        Validate.inclusiveBetween(1, PADDING, BytesUtils.readUnsignedVarInt(bytes), "a wrong size of a block");
        Validate.inclusiveBetween(1, PADDING, BytesUtils.readUnsignedVarInt(bytes), "a wrong number of blocks");
        int count = (int) bounded(BytesUtils.readUnsignedVarInt(bytes));
        bytes.reset();
        return count;
    }

    private long bounded(long count) {
        Validate.inclusiveBetween(0, (long) values + PADDING, count, "more values than its page has");
        return count;
    }
}
