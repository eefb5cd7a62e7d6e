package batchfeed.parquet;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.Limits;
import io.airlift.compress.Decompressor;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.zip.CRC32;
import java.util.zip.GZIPInputStream;
import org.apache.commons.lang3.Validate;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;
import shaded.parquet.org.apache.thrift.TConfiguration;
import shaded.parquet.org.apache.thrift.TException;
import shaded.parquet.org.apache.thrift.protocol.TCompactProtocol;
import shaded.parquet.org.apache.thrift.transport.TIOStreamTransport;

/**
 * Fetches a row group's pages as they are needed, and weighs each before it is unpacked. ParquetFileReader would load
 * the group whole, and pandas puts a million rows into one.
 */
final class RowGroup implements PageReadStore {
    private static final long MEMORY_BYTES =
            Math.min(1L << 30, Runtime.getRuntime().maxMemory() / 4);
    // A page up to this size is unpacked whatever it holds, so that a row that is too large can be skipped.
    private static final int SMALL_PAGE_BYTES = 4 * Limits.SENTENCE_BYTES;
    private static final TConfiguration HEADER_LIMITS =
            new TConfiguration(SMALL_PAGE_BYTES, SMALL_PAGE_BYTES, Limits.NESTING);
    private static final int BYTES_PER_DICTIONARY_ENTRY = 40;

    private final SeekableInputStream input;
    private final BlockMetaData group;
    private long heldBytes;

    RowGroup(SeekableInputStream input, BlockMetaData group) {
        Validate.isTrue(group.getRowCount() > 0, "a negative number of rows");
        this.input = input;
        this.group = group;
    }

    @Override
    public long getRowCount() {
        return group.getRowCount();
    }

    @Override
    public PageReader getPageReader(ColumnDescriptor column) {
        return new Pages(
                column,
                group.getColumns().stream()
                        .filter(chunk -> Arrays.equals(chunk.getPath().toArray(), column.getPath()))
                        .findFirst()
                        .orElseThrow());
    }

    private final class Pages implements PageReader {
        private final ColumnDescriptor descriptor;
        private final ColumnChunkMetaData chunk;
        private final String column;
        private long position;
        private long pageBytes;

        Pages(ColumnDescriptor descriptor, ColumnChunkMetaData chunk) {
            this.descriptor = descriptor;
            this.chunk = chunk;
            column = Wording.quote(chunk.getPath().toArray()[0]);
            position = chunk.getStartingPos();
        }

        @Override
        public long getTotalValueCount() {
            return chunk.getValueCount();
        }

        @Override
        public @Nullable DictionaryPage readDictionaryPage() {
            try {
                PageHeader header = header();
                if (header.type != PageType.DICTIONARY_PAGE) {
                    return null;
                }
                int count = header.dictionary_page_header.num_values;
                Validate.inclusiveBetween(0, header.uncompressed_page_size, count, "a wrong size of a dictionary");
                heldBytes += (long) count * BYTES_PER_DICTIONARY_ENTRY;
                BytesInput entries = unpack(body(header, count), 0, header.uncompressed_page_size);
                // It stays in memory beside each later page.
                pageBytes = 0;
                return new DictionaryPage(entries, count, encoding(header.dictionary_page_header.encoding));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public DataPage readPage() {
            try {
                DataPage page;
                // pyarrow may write a page with no values, which the library's decoders would read past.
                do {
                    PageHeader header = header();
                    page = header.type == PageType.DATA_PAGE_V2
                            ? PageCounts.checked(secondVersion(header), descriptor)
                            : PageCounts.checked(firstVersion(header), descriptor);
                } while (page.getValueCount() == 0);
                return page;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private DataPageV1 firstVersion(PageHeader header) throws IOException {
            DataPageHeader page = header.data_page_header;
            return new DataPageV1(
                    unpack(body(header, page.num_values), 0, header.uncompressed_page_size),
                    page.num_values,
                    header.uncompressed_page_size,
                    null,
                    encoding(page.repetition_level_encoding),
                    encoding(page.definition_level_encoding),
                    encoding(page.encoding));
        }

        /** Here the levels stand before the values, and are never compressed. */
        private DataPageV2 secondVersion(PageHeader header) throws IOException {
            DataPageHeaderV2 page = header.data_page_header_v2;
            byte[] body = body(header, page.num_values);
            int repetition = page.repetition_levels_byte_length;
            int levels = repetition + page.definition_levels_byte_length;
            Validate.isTrue(0 <= repetition && repetition <= levels && levels <= body.length, "a wrong size of levels");
            return DataPageV2.uncompressed(
                    page.num_rows,
                    page.num_nulls,
                    page.num_values,
                    BytesInput.from(body, 0, repetition),
                    BytesInput.from(body, repetition, levels - repetition),
                    encoding(page.encoding),
                    page.is_compressed && levels < body.length
                            ? unpack(body, levels, header.uncompressed_page_size - levels)
                            : BytesInput.from(body, levels, body.length - levels),
                    null);
        }

        private PageHeader header() throws IOException {
            input.seek(position);
            PageHeader header = new PageHeader();
            try {
                // The library's own method allocates any length that a damaged header claims.
                header.read(new TCompactProtocol(new TIOStreamTransport(HEADER_LIMITS, input)));
            } catch (TException e) {
                throw new IOException(e);
            }
            return header;
        }

        private byte[] body(PageHeader header, int values) throws IOException {
            Validate.isTrue(values >= 0 && header.uncompressed_page_size >= 0, "a negative size");
            int bytes = Math.max(header.compressed_page_size, header.uncompressed_page_size);
            Validate.isTrue(
                    bytes <= Math.max(SMALL_PAGE_BYTES, chunk.getTotalSize() + chunk.getTotalUncompressedSize()),
                    "a page is larger than its column");
            weigh(bytes, values);
            byte[] body = new byte[header.compressed_page_size];
            input.readFully(body);
            position = input.getPos();
            if (header.isSetCrc()) {
                CRC32 checksum = new CRC32();
                checksum.update(body);
                Validate.isTrue((int) checksum.getValue() == header.crc, "a page's checksum is wrong");
            }
            return body;
        }

        private void weigh(int bytes, int values) {
            if (bytes > SMALL_PAGE_BYTES && bytes > (long) values * Limits.SENTENCE_BYTES) {
                throw new Failure("a value of the column " + column + " has more than "
                        + Wording.count(Limits.SENTENCE_BYTES, "byte") + ", which is the limit; split it");
            }
            heldBytes += bytes - pageBytes;
            pageBytes = bytes;
            if (heldBytes > MEMORY_BYTES) {
                throw new Failure("with a page of the column " + column + ", the file needs "
                        + Wording.count(heldBytes, "byte") + " of memory at once, and the limit is "
                        + Wording.number(MEMORY_BYTES) + ", a quarter of the heap or 1 GiB; split the longest values,"
                        + " or write smaller pages, as with pyarrow's write_batch_size=16");
            }
        }

        private BytesInput unpack(byte[] body, int from, int size) throws IOException {
            return switch (chunk.getCodec()) {
                case UNCOMPRESSED -> BytesInput.from(body, from, body.length - from);
                case SNAPPY -> unpack(new SnappyDecompressor(), body, from, size);
                case ZSTD -> unpack(new ZstdDecompressor(), body, from, size);
                case LZ4_RAW -> unpack(new Lz4Decompressor(), body, from, size);
                case GZIP -> {
                    byte[] page = new byte[size];
                    try (InputStream gzip = new GZIPInputStream(new ByteArrayInputStream(body, from, body.length))) {
                        Validate.isTrue(gzip.readNBytes(page, 0, size) == size && gzip.read() < 0, "a wrong page size");
                    }
                    yield BytesInput.from(page);
                }
                case BROTLI, LZO, LZ4 ->
                    throw new Failure("the column " + column + " is compressed with " + chunk.getCodec()
                            + ", which is not supported; write it with snappy, zstd or gzip");
            };
        }

        private static BytesInput unpack(Decompressor codec, byte[] body, int from, int size) {
            byte[] page = new byte[size];
            Validate.isTrue(
                    codec.decompress(body, from, body.length - from, page, 0, size) == size, "a wrong page size");
            return BytesInput.from(page);
        }

        private static Encoding encoding(Enum<?> stored) {
            return Encoding.valueOf(stored.name());
        }
    }
}
