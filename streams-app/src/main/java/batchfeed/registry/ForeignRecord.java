package batchfeed.registry;

import batchfeed.record.AvroInput;
import batchfeed.record.BadSentence;
import batchfeed.record.JsonNumbers;
import batchfeed.record.Limits;
import batchfeed.record.Reason;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Set;
import org.apache.avro.Schema;

/** Reads one Avro record of any schema into its JSON form, in time and memory bounded by the record's bytes. */
final class ForeignRecord {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    private final AvroInput in;
    // Nulls and empty records take no bytes, so the bytes alone would not bound the work.
    private long valuesLeft;
    // Each kept value is a node in memory; four full lists of nullable items take this many.
    private long keptLeft = 10_000 + 8L * Limits.SENTENCE_WORDS;

    private ForeignRecord(byte[] bytes, int start) {
        in = new AvroInput(bytes, start);
        valuesLeft = 10_000 + 3L * bytes.length;
    }

    /** The record's {@code wanted} fields; the others are passed over. */
    static JsonNode read(Schema schema, byte[] bytes, int start, Set<String> wanted) {
        ForeignRecord reader = new ForeignRecord(bytes, start);
        Schema record = schema.isUnion() ? reader.choose(schema.getTypes()) : schema;
        if (record.getType() != Schema.Type.RECORD) {
            throw new BadSentence(
                    Reason.UNDECODABLE,
                    "the value is an Avro " + record.getType().getName() + ", not a record");
        }
        ObjectNode object = NODES.objectNode();
        for (Schema.Field field : record.getFields()) {
            boolean keep = wanted.contains(field.name());
            JsonNode value = reader.value(field.schema(), 1, keep);
            if (keep) {
                object.set(field.name(), value);
            }
        }
        reader.in.expectEnd();
        return object;
    }

    private JsonNode value(Schema schema, int depth, boolean keep) {
        if (depth > Limits.NESTING || --valuesLeft < 0 || (keep && --keptLeft < 0)) {
            throw new BadSentence(
                    Reason.TOO_LARGE,
                    "the record nests deeper than " + Limits.NESTING + " levels, or holds too many values");
        }
        int mostItems = keep ? Limits.SENTENCE_WORDS : Integer.MAX_VALUE;
        JsonNode value = switch (schema.getType()) {
            case NULL -> NODES.nullNode();
            case BOOLEAN -> NODES.booleanNode(in.bool());
            case INT, LONG -> JsonNumbers.of(in.number());
            case FLOAT -> NODES.numberNode(littleEndian(Float.BYTES).getFloat());
            case DOUBLE -> NODES.numberNode(littleEndian(Double.BYTES).getDouble());
            case STRING -> keep ? NODES.textNode(in.string()) : NODES.binaryNode(in.bytes());
            case BYTES -> NODES.binaryNode(in.bytes());
            case FIXED -> NODES.binaryNode(in.fixed(schema.getFixedSize()));
            case ENUM -> NODES.textNode(choose(schema.getEnumSymbols()));
            case UNION -> value(choose(schema.getTypes()), depth, keep);
            case ARRAY ->
                NODES.arrayNode().addAll(in.array(mostItems, () -> value(schema.getElementType(), depth + 1, keep)));
            case MAP -> {
                ObjectNode map = NODES.objectNode();
                in.array(
                        mostItems, () -> map.<JsonNode>set(in.string(), value(schema.getValueType(), depth + 1, keep)));
                yield map;
            }
            case RECORD -> {
                ObjectNode record = NODES.objectNode();
                schema.getFields().forEach(field -> record.set(field.name(), value(field.schema(), depth + 1, keep)));
                yield record;
            }
        };
        return keep ? value : NODES.nullNode();
    }

    private <T> T choose(List<T> choices) {
        long index = in.number();
        if (index < 0 || index >= choices.size()) {
            throw new BadSentence(
                    Reason.UNDECODABLE, "the record is not valid Avro: a union or enum has no item " + index);
        }
        return choices.get((int) index);
    }

    private ByteBuffer littleEndian(int bytes) {
        return ByteBuffer.wrap(in.fixed(bytes)).order(ByteOrder.LITTLE_ENDIAN);
    }
}
