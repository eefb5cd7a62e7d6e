package batchfeed.parquet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.Limits;
import batchfeed.text.BadLine;
import batchfeed.text.Content;
import batchfeed.text.Packing;
import batchfeed.text.Rows;
import batchfeed.text.TextFile;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.MessageColumnIO;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** The rows of a Parquet file. Columns that nobody wants, such as images, are never read. */
public final class ParquetRows implements Rows, AutoCloseable {
    private static final int FOOTER_BYTES = 100 << 20;

    private final String name;
    private final SeekableInputStream input;
    private final MessageType schema;
    private final MessageColumnIO wantedColumns;
    private final RowBuilder builder;
    private final Iterator<BlockMetaData> groups;
    private @Nullable RecordReader<ObjectNode> group;
    private long leftInGroup;
    private long number;

    /** @throws Failure if it is not a whole Parquet file */
    public ParquetRows(Path file, Predicate<String> wanted) {
        name = TextFile.nameOf(file);
        if (TextFile.isStream(file) || Packing.of(file).isPresent()) {
            throw new Failure(name + ": Parquet is read from its end, so it must be a file, and not a compressed one;"
                    + " save or unpack it first");
        }
        InputFile source = new LocalInputFile(file);
        try {
            checkEnds(file);
            input = source.newStream();
        } catch (IOException e) {
            throw new Failure(name + ": " + Failure.describe(e), e);
        }
        try {
            // No length that the footer claims can be more than the file's.
            PlainParquetConfiguration limits = new PlainParquetConfiguration();
            limits.setInt(ParquetMetadataConverter.PARQUET_THRIFT_STRING_SIZE_LIMIT, (int)
                    Math.min(source.getLength(), FOOTER_BYTES));
            ParquetMetadata footer = ParquetFileReader.readFooter(
                    source, ParquetReadOptions.builder(limits).build(), input);
            FileMetaData about = footer.getFileMetaData();
            schema = about.getSchema();
            MessageType projection = projection(wanted);
            builder = new RowBuilder(projection, features(about));
            wantedColumns = new ColumnIOFactory(about.getCreatedBy()).getColumnIO(projection, schema);
            groups = footer.getBlocks().iterator();
        } catch (IOException | RuntimeException | StackOverflowError e) {
            close();
            throw unreadable(name, e);
        }
    }

    @Override
    public @Nullable ObjectNode next() {
        ObjectNode row;
        try {
            while (group == null || leftInGroup <= 0) {
                if (!groups.hasNext()) {
                    return null;
                }
                BlockMetaData next = groups.next();
                leftInGroup = next.getRowCount();
                group = leftInGroup == 0 ? null : wantedColumns.getRecordReader(new RowGroup(input, next), builder);
            }
            row = group.read();
        } catch (RuntimeException e) {
            throw unreadable(name + ": near row " + (number + 1), e);
        }
        leftInGroup--;
        number++;
        String fault = builder.takeFault();
        if (fault != null) {
            throw bad(fault);
        }
        return row;
    }

    @Override
    public BadLine bad(String cause) {
        return new BadLine(name + ": row " + number, cause);
    }

    @Override
    public List<String> columns() {
        return schema.getFields().stream().flatMap(ParquetRows::dottedNames).toList();
    }

    @Override
    public List<String> otherTextColumns() {
        return schema.getFields().stream()
                .filter(column -> !wantedColumns.getType().containsField(column.getName()))
                .filter(column -> LogicalTypeAnnotation.stringType().equals(column.getLogicalTypeAnnotation()))
                .map(Type::getName)
                .toList();
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(input);
    }

    private static Stream<String> dottedNames(Type column) {
        return column.isPrimitive() || column.getLogicalTypeAnnotation() != null
                ? Stream.of(column.getName())
                : column.asGroupType().getFields().stream().map(field -> column.getName() + "." + field.getName());
    }

    private void checkEnds(Path file) throws IOException {
        long size = Files.size(file);
        try (var bytes = Files.newInputStream(file)) {
            byte[] head = bytes.readNBytes(Content.TELLING_BYTES);
            String start = new String(head, ISO_8859_1);
            if (start.startsWith("PARE")) {
                throw new Failure(name + ": is encrypted; write it again without encryption");
            }
            if (!start.startsWith("PAR1") && size > 0) {
                throw new Failure(name + ": is not Parquet; "
                        + Content.of(head, head.length)
                                .map(kind -> "it " + kind.verdict())
                                .orElse("name its format with --format, or download it again"));
            }
        }
        if (!TextFile.tail(file).endsWith("PAR1") || size < 12) {
            throw new Failure(name + ": the Parquet data stops short; copy or download the file again");
        }
    }

    private MessageType projection(Predicate<String> wanted) {
        List<Type> columns = schema.getFields().stream()
                .filter(column -> wanted.test(column.getName()))
                .toList();
        Set<String> names = new HashSet<>();
        for (Type column : columns) {
            if (!names.add(column.getName())) {
                throw new Failure("several columns are named " + Wording.quote(column.getName()) + "; rename one");
            }
        }
        MessageType projection = new MessageType(schema.getName(), columns);
        if (projection.getPaths().stream().anyMatch(path -> path.length > Limits.NESTING)) {
            throw new Failure("a column nests deeper than " + Limits.NESTING + " levels, which is the limit");
        }
        return projection;
    }

    /** The types that Hugging Face's datasets gave the columns. */
    private static JsonNode features(FileMetaData about) throws IOException {
        return new ObjectMapper()
                .readTree(about.getKeyValueMetaData().getOrDefault("huggingface", "{}"))
                .at("/info/features");
    }

    /** The library answers damage with whatever exception it happens to meet. */
    private static Failure unreadable(String place, Throwable error) {
        return new Failure(
                place + ": "
                        + (error instanceof Failure
                                ? error.getMessage()
                                : "the Parquet data is damaged ("
                                        + Wording.printable(
                                                Wording.shorten(ExceptionUtils.getRootCauseMessage(error), 120))
                                        + "); copy or download the file again"),
                error);
    }
}
