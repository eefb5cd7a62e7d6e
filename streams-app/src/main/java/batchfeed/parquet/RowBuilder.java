package batchfeed.parquet;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.Limits;
import batchfeed.text.LineReader;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.function.Consumer;
import org.apache.parquet.io.api.Converter;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.RecordMaterializer;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/**
 * Assembles each row as a JSON object: a struct or map is an object, a list is an array, and what is missing is null.
 * A "feature" is the type that Hugging Face's datasets gave a value, if it wrote the file.
 */
final class RowBuilder extends RecordMaterializer<ObjectNode> {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final int BYTES_PER_KEY = 4;
    private static final String TOO_LARGE =
            "the row has more than " + Wording.count(Limits.SENTENCE_BYTES, "byte") + ", which is the limit; split it";

    private final Struct root;
    // About what the row would take as a line of JSON.
    private long bytes;
    private @Nullable String fault;

    RowBuilder(GroupType schema, JsonNode features) {
        root = new Struct(schema, null, features, row -> {});
    }

    @Override
    public GroupConverter getRootConverter() {
        return root;
    }

    @Override
    public ObjectNode getCurrentRecord() {
        return root.object;
    }

    /** What is wrong with the row just read, if anything. It readies this for the next row. */
    @Nullable
    String takeFault() {
        String found = fault;
        fault = null;
        bytes = 0;
        return found;
    }

    void spoil(String cause) {
        fault = fault == null ? cause : fault;
    }

    /** Counts a value, and tells whether it is worth keeping. A few bytes of a file can stand for billions of values. */
    boolean admits(long size) {
        bytes += size + 1;
        if (bytes > LineReader.LONGEST_SKIPPED) {
            throw new Failure(TOO_LARGE);
        }
        if (bytes > Limits.SENTENCE_BYTES) {
            spoil(TOO_LARGE);
        }
        return fault == null;
    }

    private Converter converter(Type type, String column, JsonNode feature, Consumer<JsonNode> parent) {
        if (type.isPrimitive()) {
            return new Values(type.asPrimitiveType(), column, feature, this, parent);
        }
        GroupType group = type.asGroupType();
        LogicalTypeAnnotation meaning = group.getLogicalTypeAnnotation();
        if (meaning == null || group.getFieldCount() != 1 || !isRepeated(group.getType(0))) {
            return new Struct(group, column, feature, parent);
        }
        return meaning.equals(LogicalTypeAnnotation.listType())
                ? new Items(group, column, feature, parent)
                : new Items(group, column, NODES.missingNode(), entries -> parent.accept(objectOf(entries)));
    }

    private static ObjectNode objectOf(JsonNode entries) {
        ObjectNode map = NODES.objectNode();
        entries.forEach(entry -> map.set(entry.path("key").asText(), entry.get("value")));
        return map;
    }

    private static boolean isRepeated(Type type) {
        return type.isRepetition(Type.Repetition.REPEATED);
    }

    private final class Struct extends GroupConverter {
        private final List<Type> fields;
        private final List<Converter> children;
        private final Consumer<JsonNode> parent;
        private ObjectNode object = NODES.objectNode();

        /** @param column null for the row itself */
        Struct(GroupType type, @Nullable String column, JsonNode feature, Consumer<JsonNode> parent) {
            this.fields = type.getFields();
            this.parent = parent;
            // A Sequence of structs is stored as a struct of lists.
            JsonNode features = feature.path("_type").isTextual() ? feature.path("feature") : feature;
            children = fields.stream()
                    .map(field -> converter(
                            field,
                            column == null ? field.getName() : column,
                            features.path(field.getName()),
                            isRepeated(field)
                                    ? value -> object.withArrayProperty(field.getName())
                                            .add(value)
                                    : value -> object.set(field.getName(), value)))
                    .toList();
        }

        @Override
        public Converter getConverter(int field) {
            return children.get(field);
        }

        @Override
        public void start() {
            object = NODES.objectNode();
            for (Type field : fields) {
                object.set(field.getName(), isRepeated(field) ? NODES.arrayNode() : NODES.nullNode());
            }
        }

        @Override
        public void end() {
            if (admits((long) BYTES_PER_KEY * fields.size())) {
                parent.accept(object);
            }
        }
    }

    private final class Items extends GroupConverter {
        private final Converter repeated;
        private final Consumer<JsonNode> parent;
        private ArrayNode items = NODES.arrayNode();

        Items(GroupType list, String column, JsonNode feature, Consumer<JsonNode> parent) {
            this.parent = parent;
            JsonNode ofItem = feature.isArray()
                    ? feature.path(0)
                    : feature.path("_type").isTextual() && feature.has("feature") ? feature.get("feature") : feature;
            Type inner = list.getType(0);
            // In the files of old writers, the repeated field is the item itself.
            boolean isWrapper = !inner.isPrimitive()
                    && inner.asGroupType().getFieldCount() == 1
                    && !isRepeated(inner.asGroupType().getType(0))
                    && !List.of("array", list.getName() + "_tuple").contains(inner.getName());
            repeated = isWrapper
                    ? new Slot(inner.asGroupType().getType(0), column, ofItem, item -> items.add(item))
                    : converter(inner, column, ofItem, item -> items.add(item));
        }

        @Override
        public Converter getConverter(int field) {
            return repeated;
        }

        @Override
        public void start() {
            items = NODES.arrayNode();
        }

        @Override
        public void end() {
            if (admits(1)) {
                parent.accept(items);
            }
        }
    }

    /** A place in a list, which holds an item or null. */
    private final class Slot extends GroupConverter {
        private final Converter content;
        private final Consumer<JsonNode> parent;
        private JsonNode item = NODES.nullNode();

        Slot(Type type, String column, JsonNode feature, Consumer<JsonNode> parent) {
            this.parent = parent;
            content = converter(type, column, feature, value -> item = value);
        }

        @Override
        public Converter getConverter(int field) {
            return content;
        }

        @Override
        public void start() {
            item = NODES.nullNode();
        }

        @Override
        public void end() {
            if (admits(item.isNull() ? "null".length() : 0)) {
                parent.accept(item);
            }
        }
    }
}
