package batchfeed;

import static org.junit.jupiter.api.Assumptions.abort;

import batchfeed.error.Failure;
import batchfeed.hub.ModelHub;
import java.nio.file.Path;

/** Published tokenizers, downloaded and cached as a feed's are. */
public final class RealTokenizers {
    private RealTokenizers() {}

    /** The folder of a model on the hub, or of a test tokenizer if the name has no slash. Skips the test without a network. */
    public static Path folder(String name) {
        if (!name.contains("/")) {
            return Feeds.tokenizer(name);
        }
        try {
            return new ModelHub(System.getenv()).fetch(name, ModelHub.MAIN);
        } catch (Failure e) {
            System.err.println("skipping a test: " + e.getMessage());
            return abort(e.getMessage());
        }
    }
}
