package batchfeed.corpus;

import batchfeed.text.TextFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file to read, with the files that run parallel to it.
 *
 * @param source the corpus that its sentences belong to, whatever they say themselves
 */
public record CorpusFile(
        Path path,
        Format format,
        @Nullable Path target,
        @Nullable Path alignment,
        @Nullable String source) {

    /** The file itself, then its target and alignment files. */
    public List<Path> paths() {
        return Stream.of(path, target, alignment).filter(Objects::nonNull).toList();
    }

    /** Whether it can be read only once. */
    public boolean isStream() {
        return paths().stream().anyMatch(TextFile::isStream);
    }
}
