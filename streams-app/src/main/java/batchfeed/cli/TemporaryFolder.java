package batchfeed.cli;

import batchfeed.error.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IOConsumer;

/** A new folder, which lasts as long as one job. */
final class TemporaryFolder {
    private TemporaryFolder() {}

    static void use(String prefix, IOConsumer<Path> job) {
        try {
            Path folder = Files.createTempDirectory(prefix);
            try {
                job.accept(folder);
            } finally {
                FileUtils.deleteQuietly(folder.toFile());
            }
        } catch (IOException e) {
            throw new Failure("cannot write to the temporary folder: " + Failure.describe(e), e);
        }
    }
}
