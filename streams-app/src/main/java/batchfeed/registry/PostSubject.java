package batchfeed.registry;

import java.util.Optional;

/** Posts and retries write Avro to every feed that reads registered schemas. Python's _encode.py does the same. */
public final class PostSubject {
    private PostSubject() {}

    /**
     * Where they register its schema: never under the subject of a topic that others made, nor where producers register
     * another type. Empty if the input needs no registry.
     */
    public static Optional<String> of(String feed, String input) {
        return switch (input) {
            case "json", "text" -> Optional.empty();
            case "avro" -> Optional.of(feed + ".sentences-value");
            default -> Optional.of(feed + ".sentences-avro");
        };
    }
}
