package batchfeed.protobuf;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.ByteFuzzer;
import batchfeed.record.BadSentence;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ProtobufFuzzTest {
    private final Random random = new Random(1);
    private final List<byte[]> records = Stream.generate(
                    () -> Everything.random(random).toByteArray())
            .limit(40)
            .toList();

    @Test
    void records() {
        ProtoType type = new ProtoSchema(List.of(Everything.TEXT)).first();
        ByteFuzzer.run(
                "Protobuf records", 10_000, records, bytes -> ProtoRecord.read(type, bytes, 0, name -> true, "words"));
    }

    @Test
    void schemasAsText() {
        ByteFuzzer.run(
                "Protobuf text", 1500, List.of(Everything.TEXT.getBytes(UTF_8)), text -> use(new String(text, UTF_8)));
    }

    @Test
    void schemasAsDescriptors() {
        ByteFuzzer.run(
                "Protobuf descriptors",
                1500,
                List.of(Base64.getDecoder().decode(DescriptorWriter.asDescriptor(Everything.TEXT))),
                bytes -> use(Base64.getEncoder().encodeToString(bytes)));
    }

    /** As the feed and the local registry do. */
    private void use(String schema) {
        ProtoType type = new ProtoSchema(List.of(schema)).message(new ProtoInput(new byte[1], 0));
        DescriptorWriter.asDescriptor(schema);
        try {
            ProtoRecord.read(type, records.get(random.nextInt(records.size())), 0, name -> true, null);
        } catch (BadSentence ofAnotherSchemaNow) {
            // The schema itself was read.
        }
    }
}
