package batchfeed.registry;

import batchfeed.protobuf.ProtoSchema;
import batchfeed.record.Schemas;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.avro.Schema;

/** A registered schema, ready to read the records that were written with it. */
public sealed interface WriterSchema {
    SchemaType type();

    record Protobuf(ProtoSchema schema) implements WriterSchema {
        @Override
        public SchemaType type() {
            return SchemaType.PROTOBUF;
        }
    }

    /** JSON is read without its schema. */
    record Json() implements WriterSchema {
        @Override
        public SchemaType type() {
            return SchemaType.JSON;
        }
    }

    /** @param version that of our own {@link Schemas} which it is, or 0 if it is the producer's own */
    record Avro(Schema schema, int version) implements WriterSchema {
        static Avro of(Schema schema) {
            return new Avro(schema, versionOf(schema));
        }

        @Override
        public SchemaType type() {
            return SchemaType.AVRO;
        }

        private static int versionOf(Schema schema) {
            return IntStream.rangeClosed(1, Schemas.VERSION)
                    .filter(version -> sameLayout(Schemas.of(version).sentence(), schema))
                    .findFirst()
                    .orElse(0);
        }

        /** Whether both give the same bytes the same meaning; names of records, docs and properties do not matter. */
        private static boolean sameLayout(Schema ours, Schema theirs) {
            if (ours.getType() != theirs.getType()) {
                return false;
            }
            List<Schema> ourParts = parts(ours);
            List<Schema> theirParts = parts(theirs);
            return fieldNames(ours).equals(fieldNames(theirs))
                    && ourParts.size() == theirParts.size()
                    && IntStream.range(0, ourParts.size())
                            .allMatch(i -> sameLayout(ourParts.get(i), theirParts.get(i)));
        }

        private static List<Schema> parts(Schema schema) {
            if (schema.getType() == Schema.Type.RECORD) {
                return schema.getFields().stream().map(Schema.Field::schema).toList();
            }
            if (schema.getType() == Schema.Type.ARRAY) {
                return List.of(schema.getElementType());
            }
            if (schema.getType() == Schema.Type.MAP) {
                return List.of(schema.getValueType());
            }
            return schema.isUnion() ? schema.getTypes() : List.of();
        }

        private static List<String> fieldNames(Schema schema) {
            return schema.getType() == Schema.Type.RECORD
                    ? schema.getFields().stream().map(Schema.Field::name).toList()
                    : List.of();
        }
    }
}
