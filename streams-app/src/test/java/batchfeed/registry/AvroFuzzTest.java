package batchfeed.registry;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.ByteFuzzer;
import batchfeed.record.BadSentence;
import batchfeed.record.BatchAvro;
import batchfeed.record.Body;
import batchfeed.record.Field;
import batchfeed.record.Rejected;
import batchfeed.record.Schemas;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceAvro;
import batchfeed.record.SentenceJson;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.RandomData;
import org.junit.jupiter.api.Test;

class AvroFuzzTest {
    private static final Schema FOREIGN = new Schema.Parser().parse("""
            {"type": "record", "name": "Review", "fields": [
              {"name": "seen", "type": {"type": "map", "values": {"type": "array", "items": "double"}}},
              {"name": "text", "type": "string"},
              {"name": "hash", "type": {"type": "fixed", "name": "Hash", "size": 2}},
              {"name": "label", "type": ["long", "null", "float", "boolean", "bytes"]},
              {"name": "source", "type": {"type": "enum", "name": "Shop", "symbols": ["web", "app"]}},
              {"name": "nothing", "type": {"type": "array", "items": ["null", "int"]}},
              {"name": "heads", "type": {"type": "array", "items": "int"}},
              {"name": "reply", "type": ["null", "string", "Review"]}]}""");

    @Test
    void sentencesOfOurOwnSchema() {
        fuzz("Avro sentences", Schemas.SENTENCE, bytes -> {
            Body body = new Body(Schemas.VERSION, bytes);
            String id = body.id();
            Sentence sentence = body.sentence();
            assertThat(sentence.id()).isEqualTo(id);
            assertThat(SentenceAvro.decode(SentenceAvro.encode(sentence))).isEqualTo(sentence);
        });
    }

    @Test
    void recordsOfAnotherSchema() {
        SentenceJson fields = new SentenceJson(
                name -> name.equals("target") ? "reply.text" : name, name -> name.equals("text"), List.of());
        Set<String> wanted = fields.keys();
        fuzz("Avro records", FOREIGN, bytes -> Body.of(fields.read(ForeignRecord.read(FOREIGN, bytes, 0, wanted))));
    }

    @Test
    void batches() {
        fuzz("Avro batches", Schemas.BATCH, bytes -> BatchAvro.decode(bytes, 0, Schemas.VERSION));
    }

    @Test
    void rejectedRecords() {
        fuzz("Avro rejects", Schemas.REJECTED, bytes -> Rejected.decode(bytes, 0, Schemas.VERSION));
    }

    /** Starts from random records of Avro's own making, as far as the parser takes them. */
    private static void fuzz(String name, Schema schema, Consumer<byte[]> parser) {
        List<byte[]> valid = new ArrayList<>();
        for (Object record : new RandomData(schema, 200, 1)) {
            if (schema.equals(Schemas.BATCH)) {
                ((List<?>) ((GenericRecord) record).get("tensors"))
                        .forEach(tensor -> ((GenericRecord) tensor).put("dtype", "int64"));
            }
            if (schema.equals(Schemas.SENTENCE)) {
                GenericRecord sentence = (GenericRecord) record;
                Field.ALL.stream()
                        .filter(field -> field.type().isJson() && sentence.get(field.name()) != null)
                        .forEach(field -> sentence.put(field.name(), "[{\"role\":\"user\",\"content\":\"a\"}]"));
            }
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            try {
                new GenericDatumWriter<>(schema)
                        .write(record, EncoderFactory.get().directBinaryEncoder(out, null));
                parser.accept(out.toByteArray());
                valid.add(out.toByteArray());
            } catch (BadSentence notASentence) {
                // A random record need not be a sentence.
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        assertThat(valid).hasSizeGreaterThan(20);
        ByteFuzzer.run(name, 5000, valid, parser);
    }
}
