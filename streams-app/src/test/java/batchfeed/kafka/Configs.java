package batchfeed.kafka;

import batchfeed.config.FeedConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Feed configs for tests that need no tokenizer. */
public final class Configs {
    private Configs() {}

    public static FeedConfig named(Path folder, String name, String more) {
        try {
            String yaml = "name: " + name + "\ntask: masked-lm\ntokenizer: {type: huggingface, path: tokenizer.json}\n"
                    + more;
            return FeedConfig.load(Files.writeString(folder.resolve(name + ".yaml"), yaml));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
