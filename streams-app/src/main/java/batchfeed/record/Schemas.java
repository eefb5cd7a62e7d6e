package batchfeed.record;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;

/** One version of the schemas in schemas/, each standing alone as a registry wants it. A version only appends fields. */
public record Schemas(Schema sentence, Schema batch, Schema rejected) {
    public static final int VERSION = 3;

    private static final Map<Integer, Schemas> LOADED = new ConcurrentHashMap<>();

    public static final Schema SENTENCE = of(VERSION).sentence();
    public static final Schema BATCH = of(VERSION).batch();
    public static final Schema REJECTED = of(VERSION).rejected();

    public static Schemas of(int version) {
        return LOADED.computeIfAbsent(version, unused -> {
            Schema.Parser parser = new Schema.Parser();
            String folder = "/batchfeed/schemas/" + (version == VERSION ? "" : "v" + version + "/");
            return new Schemas(
                    load(parser, folder + "Sentence"),
                    load(parser, folder + "Batch"),
                    load(parser, folder + "Rejected"));
        });
    }

    private static Schema load(Schema.Parser parser, String name) {
        try (InputStream file = Schemas.class.getResourceAsStream(name + ".avsc")) {
            return parser.parse(requireNonNull(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
