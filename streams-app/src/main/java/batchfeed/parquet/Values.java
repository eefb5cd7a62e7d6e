package batchfeed.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.JsonNumbers;
import batchfeed.record.JsonTree;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BigIntegerNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Turns a column's single values into the nodes that their JSON would give. */
final class Values extends PrimitiveConverter {
    private static final int LONGEST_DECIMAL_BYTES = 32;

    private final PrimitiveType type;
    private final @Nullable LogicalTypeAnnotation meaning;
    private final String column;
    private final JsonNode classNames;
    private final boolean isJson;
    private final RowBuilder row;
    private final Consumer<JsonNode> parent;

    Values(PrimitiveType type, String column, JsonNode feature, RowBuilder row, Consumer<JsonNode> parent) {
        this.type = type;
        this.meaning = type.getLogicalTypeAnnotation();
        this.column = Wording.quote(column);
        this.classNames = feature.path("names");
        this.isJson = LogicalTypeAnnotation.jsonType().equals(meaning)
                || feature.path("_type").asText().equals("Json");
        this.row = row;
        this.parent = parent;
    }

    @Override
    public void addBoolean(boolean value) {
        add(BooleanNode.valueOf(value));
    }

    @Override
    public void addInt(int value) {
        addLong(isUnsigned() ? Integer.toUnsignedLong(value) : value);
    }

    @Override
    public void addLong(long value) {
        if (classNames.isArray()) {
            addClassName(value);
        } else if (meaning instanceof DecimalLogicalTypeAnnotation decimal) {
            add(DecimalNode.valueOf(BigDecimal.valueOf(value, decimal.getScale())));
        } else if (meaning != null && !(meaning instanceof IntLogicalTypeAnnotation)) {
            refuseType();
        } else if (value < 0 && isUnsigned()) {
            add(BigIntegerNode.valueOf(new BigInteger(Long.toUnsignedString(value))));
        } else {
            add(JsonNumbers.of(value));
        }
    }

    @Override
    public void addFloat(float value) {
        addDouble(value);
    }

    @Override
    public void addDouble(double value) {
        add(JsonNumbers.of(value));
    }

    @Override
    public void addBinary(Binary value) {
        if (!row.admits(value.length())) {
            return;
        }
        if (meaning instanceof DecimalLogicalTypeAnnotation decimal && value.length() <= LONGEST_DECIMAL_BYTES) {
            parent.accept(DecimalNode.valueOf(new BigDecimal(new BigInteger(value.getBytes()), decimal.getScale())));
        } else if (LogicalTypeAnnotation.uuidType().equals(meaning)) {
            ByteBuffer halves = ByteBuffer.wrap(value.getBytes());
            parent.accept(TextNode.valueOf(new UUID(halves.getLong(), halves.getLong()).toString()));
        } else if (type.getPrimitiveTypeName() == PrimitiveTypeName.BINARY) {
            addText(value);
        } else {
            refuseType();
        }
    }

    private void addText(Binary value) {
        try {
            String text = value.toStringUsingUTF8();
            if (text.indexOf('\uFFFD') >= 0) {
                text = UTF_8.newDecoder().decode(value.toByteBuffer()).toString();
            }
            parent.accept(
                    isJson
                            ? JsonTree.parse(CharBuffer.wrap(("{\"value\":" + text + "}").toCharArray()))
                                    .path("value")
                            : TextNode.valueOf(text));
        } catch (CharacterCodingException e) {
            row.spoil(column + " holds bytes that are not UTF-8 text");
        } catch (BadSentence e) {
            row.spoil(column + ": " + e.getMessage());
        }
    }

    /** Data sets mark an example that has no label with -1. */
    private void addClassName(long number) {
        if (number < -1 || number >= classNames.size()) {
            row.spoil(column + " holds " + number + ", but its ClassLabel has "
                    + Wording.count(classNames.size(), "name"));
        } else {
            add(number == -1 ? NullNode.getInstance() : classNames.get((int) number));
        }
    }

    private void add(JsonNode value) {
        if (row.admits(1)) {
            parent.accept(value);
        }
    }

    private boolean isUnsigned() {
        return meaning instanceof IntLogicalTypeAnnotation whole && !whole.isSigned();
    }

    private void refuseType() {
        row.spoil(
                column + " has the type " + (meaning == null ? type.getPrimitiveTypeName() : meaning)
                        + ", which has no form in JSON; cast it to a string or a number, or leave the field out as in --field id=");
    }
}
