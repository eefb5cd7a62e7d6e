package batchfeed.post;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.corpus.Corpus;
import batchfeed.corpus.CorpusFile;
import batchfeed.error.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.apache.commons.io.IOUtils;

/**
 * What a corpus's files are known by.
 *
 * @param places stands for where they are
 * @param contents stands for their sizes and first bytes, wherever they are and whenever they were written
 */
record FileStamps(String places, String contents) {
    private static final long BYTES_CHECKED = 64L << 20;

    static FileStamps of(Corpus corpus) {
        StringJoiner places = new StringJoiner("\0");
        StringJoiner contents = new StringJoiner(" ");
        // A folder stays the same place when a file is added to it.
        paths(corpus.named()).forEach(path -> places.add(place(path)));
        paths(corpus.files()).forEach(path -> contents.add(contents(path)));
        return new FileStamps(digest(places), digest(contents));
    }

    private static Stream<Path> paths(List<CorpusFile> files) {
        return files.stream().flatMap(file -> file.paths().stream());
    }

    private static String place(Path path) {
        try {
            return path.toRealPath().toString();
        } catch (IOException e) {
            throw new Failure(path + ": " + Failure.describe(e), e);
        }
    }

    private static String contents(Path path) {
        try (CheckedInputStream bytes = new CheckedInputStream(Files.newInputStream(path), new CRC32C())) {
            IOUtils.skip(bytes, BYTES_CHECKED);
            return Files.size(path) + ":" + bytes.getChecksum().getValue();
        } catch (IOException e) {
            throw new Failure(path + ": " + Failure.describe(e), e);
        }
    }

    private static String digest(StringJoiner parts) {
        return UUID.nameUUIDFromBytes(parts.toString().getBytes(UTF_8)).toString();
    }
}
