package batchfeed.post;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.corpus.Corpus;
import batchfeed.corpus.CorpusFile;
import batchfeed.error.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.StringJoiner;
import java.util.UUID;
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
        for (CorpusFile file : corpus.files()) {
            for (Path path : file.paths()) {
                try (CheckedInputStream bytes = new CheckedInputStream(Files.newInputStream(path), new CRC32C())) {
                    IOUtils.skip(bytes, BYTES_CHECKED);
                    places.add(path.toRealPath().toString());
                    contents.add(Files.size(path) + ":" + bytes.getChecksum().getValue());
                } catch (IOException e) {
                    throw new Failure(path + ": " + Failure.describe(e), e);
                }
            }
        }
        return new FileStamps(digest(places), digest(contents));
    }

    private static String digest(StringJoiner parts) {
        return UUID.nameUUIDFromBytes(parts.toString().getBytes(UTF_8)).toString();
    }
}
