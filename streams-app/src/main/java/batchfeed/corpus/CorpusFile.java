package batchfeed.corpus;

import batchfeed.text.TextFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A file or folder to read, with the files that run parallel to it.
 *
 * @param namedFormat the format, if the user has named it
 * @param source the corpus that its sentences belong to, whatever they say themselves
 */
public record CorpusFile(
        Path path,
        @Nullable Format namedFormat,
        @Nullable Path target,
        @Nullable Path alignment,
        @Nullable String source) {

    public Format format() {
        return namedFormat == null ? Format.of(path) : namedFormat;
    }

    /** The file itself, then its target and alignment files. */
    public List<Path> paths() {
        return Stream.of(path, target, alignment).filter(Objects::nonNull).toList();
    }

    /** Whether it can be read only once. */
    public boolean isStream() {
        return paths().stream().anyMatch(TextFile::isStream);
    }
}
