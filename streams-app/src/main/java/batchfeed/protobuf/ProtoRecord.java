package batchfeed.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import batchfeed.error.Wording;
import batchfeed.protobuf.ProtoInput.Piece;
import batchfeed.protobuf.ProtoType.Field;
import batchfeed.protobuf.ProtoType.Form;
import batchfeed.protobuf.ProtoType.Presence;
import batchfeed.record.BadSentence;
import batchfeed.record.JsonNumbers;
import batchfeed.record.Limits;
import batchfeed.record.Reason;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads one Protobuf record into its JSON form, in time and memory bounded by the record's bytes.
 *
 * <p>Proto3 does not write zeros, so a number, flag or enum that is not there is its zero. An empty string or list that
 * is not there stays out, since an empty {@code id} or {@code text_pair} would mean something else than none.
 */
public final class ProtoRecord {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final Comparator<Field> AS_DECLARED = Comparator.comparingInt(Field::place);

    private final byte[] bytes;
    private final @Nullable Field keptWhenEmpty;
    // Zeros take no bytes, so the bytes alone would not bound the work.
    private long valuesLeft;

    private ProtoRecord(byte[] bytes, @Nullable Field keptWhenEmpty) {
        this.bytes = bytes;
        this.keptWhenEmpty = keptWhenEmpty;
        valuesLeft = 10_000 + Math.min(16L * bytes.length, 4L * Limits.SENTENCE_WORDS);
    }

    /**
     * The record's {@code wanted} fields; the others are passed over.
     *
     * @param emptyList the path of a list that is there even when it is empty
     * @throws BadSentence if the bytes are no such message
     */
    public static JsonNode read(
            ProtoType type, byte[] bytes, int start, Predicate<String> wanted, @Nullable String emptyList) {
        ProtoRecord reader = new ProtoRecord(bytes, emptyList == null ? null : type.field(emptyList));
        List<Piece> whole = List.of(new Piece(ProtoInput.DELIMITED, 0, start, bytes.length));
        JsonNode record =
                type.form == Form.OBJECT ? reader.object(type, whole, 1, wanted) : reader.message(type, whole, 1);
        if (!record.isObject()) {
            throw new BadSentence(
                    Reason.UNDECODABLE, "the value is a Protobuf " + type.name + ", not a message with fields");
        }
        return record;
    }

    /** The pieces of each field. A message that comes in several parts is their concatenation. */
    private SortedMap<Field, List<Piece>> split(ProtoType type, List<Piece> parts, Predicate<String> wanted) {
        SortedMap<Field, List<Piece>> fields = new TreeMap<>(AS_DECLARED);
        Map<String, Field> chosen = new HashMap<>();
        for (Piece part : parts) {
            ProtoInput in = new ProtoInput(bytes, part.start(), part.end());
            while (in.hasMore()) {
                long tag = in.tag();
                Piece piece = in.piece((int) (tag & 7));
                Field field = type.fields.get((int) (tag >>> 3));
                if (field == null) {
                    continue;
                }
                checkWireType(field, piece);
                Field rival = field.oneOf() == null ? null : chosen.put(field.oneOf(), field);
                if (rival != null && rival.place() != field.place()) {
                    fields.remove(rival);
                }
                if (wanted.test(field.name())) {
                    spend();
                    fields.computeIfAbsent(field, unused -> new ArrayList<>(1)).add(piece);
                }
            }
        }
        return fields;
    }

    /** The schema is the writer's own, so a field that does not fit shows that the record names the wrong one. */
    private static void checkWireType(Field field, Piece piece) {
        boolean isPacked = field.presence() == Presence.REPEATED && piece.wireType() == ProtoInput.DELIMITED;
        if (piece.wireType() != field.kind().wireType && !isPacked && field.kind() != Kind.OPAQUE) {
            throw ProtoInput.malformed("the field " + Wording.quote(field.name()) + " holds no " + field.kind().keyword
                    + "; was it written with another schema?");
        }
    }

    private JsonNode message(ProtoType type, List<Piece> parts, int depth) {
        return switch (type.form) {
            case OBJECT, MAP_ENTRY, PACKAGE, ENUM -> object(type, parts, depth, name -> true);
            case UNWRAPPED -> numbered(1, type, split(type, parts, name -> true), depth);
            case VALUE -> anyValue(split(type, parts, name -> true), depth);
            case TIMESTAMP, DURATION -> time(type, split(type, parts, name -> true));
        };
    }

    private ObjectNode object(ProtoType type, List<Piece> parts, int depth, Predicate<String> wanted) {
        checkDepth(depth);
        SortedMap<Field, List<Piece>> fields = split(type, parts, wanted);
        for (Field field : type.zeroed) {
            if (wanted.test(field.name()) && fields.putIfAbsent(field, List.of()) == null) {
                spend();
            }
        }
        if (keptWhenEmpty != null
                && keptWhenEmpty.presence() == Presence.REPEATED
                && keptWhenEmpty.equals(type.fieldsByName.get(keptWhenEmpty.name()))) {
            fields.putIfAbsent(keptWhenEmpty, List.of());
        }
        ObjectNode object = NODES.objectNode();
        fields.forEach((field, pieces) -> {
            JsonNode value = value(field, pieces, depth + 1);
            if (field.presence() != Presence.IMPLICIT
                    || field.kind() != Kind.STRING
                    || !value.asText().isEmpty()) {
                object.set(field.name(), value);
            }
        });
        return object;
    }

    /** The field with that number, or its zero. */
    private JsonNode numbered(int number, ProtoType type, Map<Field, List<Piece>> fields, int depth) {
        Field field = requireNonNull(type.fields.get(number));
        return value(field, fields.getOrDefault(field, List.of()), depth);
    }

    private JsonNode value(Field field, List<Piece> pieces, int depth) {
        if (field.presence() != Presence.REPEATED) {
            return single(field, pieces, depth);
        }
        checkDepth(depth);
        ProtoType type = field.type();
        return type != null && type.form == Form.MAP_ENTRY ? map(type, pieces, depth) : list(field, pieces, depth);
    }

    private ObjectNode map(ProtoType entryType, List<Piece> entries, int depth) {
        ObjectNode map = NODES.objectNode();
        for (Piece piece : entries) {
            Map<Field, List<Piece>> entry = split(entryType, List.of(piece), name -> true);
            map.set(numbered(1, entryType, entry, depth + 1).asText(), numbered(2, entryType, entry, depth + 1));
        }
        return map;
    }

    private ArrayNode list(Field field, List<Piece> pieces, int depth) {
        ArrayNode list = NODES.arrayNode();
        int itemType = field.kind().wireType;
        for (Piece piece : pieces) {
            if (piece.wireType() == itemType || field.kind() == Kind.OPAQUE) {
                list.add(single(field, List.of(piece), depth + 1));
                continue;
            }
            for (ProtoInput packed = new ProtoInput(bytes, piece.start(), piece.end()); packed.hasMore(); ) {
                spend();
                list.add(single(field, List.of(packed.piece(itemType)), depth + 1));
            }
        }
        return list;
    }

    /** Of several pieces the last counts, but a message's are merged. */
    private JsonNode single(Field field, List<Piece> pieces, int depth) {
        Piece last = pieces.isEmpty() ? Piece.zero(field.kind().wireType) : pieces.get(pieces.size() - 1);
        long bits = last.bits();
        return switch (field.kind()) {
            case DOUBLE -> JsonNumbers.of(Double.longBitsToDouble(bits));
            case FLOAT -> JsonNumbers.of(Float.intBitsToFloat((int) bits));
            case INT64, SFIXED64 -> JsonNumbers.of(bits);
            case INT32, SFIXED32 -> NODES.numberNode((int) bits);
            case UINT32, FIXED32 -> JsonNumbers.of(bits & 0xFFFF_FFFFL);
            case UINT64, FIXED64 ->
                bits >= 0 ? JsonNumbers.of(bits) : NODES.numberNode(new BigInteger(Long.toUnsignedString(bits)));
            case SINT32 -> JsonNumbers.of(ProtoInput.unzigzag(bits & 0xFFFF_FFFFL));
            case SINT64 -> JsonNumbers.of(ProtoInput.unzigzag(bits));
            case BOOL -> NODES.booleanNode(bits != 0);
            case STRING -> NODES.textNode(text(field, last));
            case BYTES, OPAQUE -> NODES.binaryNode(Arrays.copyOfRange(bytes, last.start(), last.end()));
            case ENUM -> symbol(requireNonNull(field.type()), (int) bits);
            case MESSAGE -> message(requireNonNull(field.type()), pieces, depth);
        };
    }

    private String text(Field field, Piece piece) {
        try {
            return UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(bytes, piece.start(), piece.end() - piece.start()))
                    .toString();
        } catch (CharacterCodingException e) {
            throw ProtoInput.malformed("the field " + Wording.quote(field.name()) + " is not UTF-8");
        }
    }

    private static JsonNode symbol(ProtoType type, int number) {
        if (type.name.equals("NullValue") && WellKnown.isPackage(requireNonNull(type.parent))) {
            return NODES.nullNode();
        }
        String name = type.symbols.get(number);
        return name == null ? NODES.numberNode(number) : NODES.textNode(name);
    }

    private JsonNode anyValue(SortedMap<Field, List<Piece>> kinds, int depth) {
        if (kinds.isEmpty()) {
            return NODES.nullNode();
        }
        JsonNode value = single(kinds.firstKey(), requireNonNull(kinds.get(kinds.firstKey())), depth);
        // It has only doubles, so this was most likely written as a whole number.
        boolean isWhole = value.canConvertToExactIntegral() && value.canConvertToLong();
        return isWhole ? JsonNumbers.of(value.longValue()) : value;
    }

    private JsonNode time(ProtoType type, Map<Field, List<Piece>> fields) {
        long seconds = numbered(1, type, fields, 0).longValue();
        long nanos = numbered(2, type, fields, 0).longValue();
        if (type.form == Form.DURATION) {
            BigDecimal length = BigDecimal.valueOf(seconds).add(BigDecimal.valueOf(nanos, 9));
            return NODES.textNode(length.stripTrailingZeros().toPlainString() + "s");
        }
        try {
            return NODES.textNode(Instant.ofEpochSecond(seconds, nanos).toString());
        } catch (DateTimeException | ArithmeticException e) {
            throw ProtoInput.malformed("a Timestamp is out of range");
        }
    }

    private void spend() {
        if (--valuesLeft < 0) {
            throw new BadSentence(Reason.TOO_LARGE, "the record holds too many values");
        }
    }

    private static void checkDepth(int depth) {
        if (depth > Limits.NESTING) {
            throw new BadSentence(Reason.TOO_LARGE, "the record nests deeper than " + Limits.NESTING + " levels");
        }
    }
}
