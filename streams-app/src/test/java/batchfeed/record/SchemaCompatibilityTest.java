package batchfeed.record;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds schemas/ to the copies of its earlier versions. */
class SchemaCompatibilityTest {
    private static final Map<String, Schema> CURRENT =
            Map.of("Sentence", Schemas.SENTENCE, "Batch", Schemas.BATCH, "Rejected", Schemas.REJECTED);

    static List<Path> releases() throws IOException {
        try (Stream<Path> folders = Files.list(Path.of("../schemas"))) {
            return folders.filter(Files::isDirectory).toList();
        }
    }

    @ParameterizedTest
    @MethodSource("releases")
    void todaysSchemasReadWhatAReleaseWroteAndOnlyAppendToIt(Path release) throws IOException {
        Schema.Parser parser = new Schema.Parser();
        for (String name : List.of("Sentence", "Batch", "Rejected")) {
            Schema released = parser.parse(release.resolve(name + ".avsc").toFile());
            Schema current = CURRENT.get(name);
            assertThat(SchemaCompatibility.checkReaderWriterCompatibility(current, released)
                            .getResult()
                            .getIncompatibilities())
                    .isEmpty();
            assertThat(fieldNames(current)).startsWith(fieldNames(released));
        }
    }

    private static String[] fieldNames(Schema schema) {
        return schema.getFields().stream().map(Schema.Field::name).toArray(String[]::new);
    }
}
