package batchfeed.vocabulary;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import batchfeed.error.Failure;
import batchfeed.text.TextFile;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.lang3.Strings;

/**
 * A list that the config names.
 *
 * @param keys the config's keys that name it: more than one if they share the file
 */
public record ListFile(Path path, ListForm form, Set<String> keys, Tally tally) {
    /** Its lines without the empty ones at the end; none if it does not exist. */
    public List<String> lines() {
        List<String> lines = new ArrayList<>(Files.exists(path) ? TextFile.lines(path) : List.of());
        while (!lines.isEmpty() && lines.get(lines.size() - 1).isEmpty()) {
            lines.remove(lines.size() - 1);
        }
        return lines;
    }

    /** A reader sees the old list or the new one, never a part of one. */
    public void replace(List<String> lines) {
        try {
            Path real = Files.exists(path) ? path.toRealPath() : path.toAbsolutePath();
            Files.createDirectories(requireNonNull(real.getParent()));
            Path draft = real.resolveSibling(".vocab-" + UUID.randomUUID());
            try {
                if (Files.exists(real)) {
                    Files.copy(real, draft, StandardCopyOption.COPY_ATTRIBUTES); // For its permissions.
                }
                write(draft, lines);
                Files.move(draft, real, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(draft);
            }
        } catch (IOException e) {
            throw new Failure(path + ": cannot write it: " + Failure.describe(e), e);
        }
    }

    private void write(Path draft, List<String> lines) throws IOException {
        try (OutputStream file = Files.newOutputStream(draft);
                OutputStream out = new BufferedOutputStream(
                        Strings.CI.endsWith(path.toString(), ".gz") ? new GZIPOutputStream(file) : file)) {
            for (String line : lines) {
                out.write((line + "\n").getBytes(UTF_8));
            }
        }
    }
}
