package batchfeed.text;

import batchfeed.error.Failure;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.lang3.Strings;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** The kinds of compressed file. A file's name says which it is. */
public enum Packing {
    GZIP(".gz", "gzip", Content.GZIP),
    ZSTD(".zst", "zstd", Content.ZSTD),
    BZIP2(".bz2", "bzip2", Content.BZIP2),
    XZ(".xz", "xz", Content.XZ);

    private static final int BUFFER_BYTES = 1 << 16;
    // The same as zstd's own limit, and twice what xz -9 needs.
    private static final int DICTIONARY_KIB = 129 << 10;

    private final String extension;
    private final String tool;
    private final Content content;

    Packing(String extension, String tool, Content content) {
        this.extension = extension;
        this.tool = tool;
        this.content = content;
    }

    public static Optional<Packing> of(Path file) {
        return Arrays.stream(values())
                .filter(packing -> Strings.CI.endsWith(file.toString(), packing.extension))
                .findFirst();
    }

    /** The name that the file would have once unpacked. */
    public static String plainName(Path file) {
        return Strings.CI.removeEnd(
                file.toString(), of(file).map(packing -> packing.extension).orElse(""));
    }

    InputStream open(Path file) throws IOException {
        InputStream bytes = new BufferedInputStream(Files.newInputStream(file), BUFFER_BYTES);
        try {
            bytes.mark(Content.TELLING_BYTES);
            byte[] head = bytes.readNBytes(Content.TELLING_BYTES);
            bytes.reset();
            Optional<Content> found = Content.of(head, head.length);
            if (head.length > 0 && !found.equals(Optional.of(content))) {
                throw new Failure(file + ": is not " + tool + " data, though its name ends in " + extension + "; "
                        + found.map(other -> "it " + other.verdict())
                                .orElse("if it has been unpacked, take that off its name"));
            }
            return unpack(file, bytes, head.length == 0);
        } catch (IOException | Failure e) {
            bytes.close();
            throw e;
        }
    }

    private InputStream unpack(Path file, InputStream bytes, boolean isEmpty) {
        try {
            if (isEmpty) {
                throw new EOFException();
            }
            return this == GZIP
                    ? new GZIPInputStream(bytes, BUFFER_BYTES)
                    : new CompressorStreamFactory(true, DICTIONARY_KIB).createCompressorInputStream(tool, bytes);
        } catch (IOException e) {
            throw fault(file.toString(), e);
        }
    }

    Failure fault(String file, Exception error) {
        Throwable cause = ExceptionUtils.getRootCause(error);
        String said = String.valueOf(cause.getMessage());
        String what;
        if (cause instanceof EOFException || Strings.CI.containsAny(said, "truncated", "unexpected end")) {
            what = "stops short; copy or download the file again";
        } else if (Strings.CI.contains(said, "memory")) {
            what = "needs more than 128 MiB of memory to unpack; unpack it with " + tool + " -d"
                    + (this == ZSTD ? " --long=31" : "");
        } else {
            what = "is damaged (" + said + "); copy or download the file again";
        }
        return new Failure(file + ": the " + tool + " data " + what, error);
    }
}
