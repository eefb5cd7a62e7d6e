package batchfeed.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.Limits;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/**
 * A file's lines. It finds a line's end before it decodes it, so that bad bytes are blamed on the right line and spoil
 * no other. The JDK's readers would also end a line at a lone CR, and hold a line of any length.
 */
public final class LineReader implements AutoCloseable {
    private static final int BUFFER_BYTES = 1 << 16;

    private final String name;
    private final InputStream input;
    private final CharsetDecoder decoder = UTF_8.newDecoder();
    private byte[] buffer = new byte[BUFFER_BYTES];
    private CharBuffer decoded = CharBuffer.allocate(0);
    private int start;
    private int end;
    private long number;
    private boolean insideLongLine;
    private boolean exhausted;

    public LineReader(Path file) {
        name = TextFile.nameOf(file);
        if (Files.isDirectory(file)) {
            throw new Failure(name + ": is a folder; name the files in it");
        }
        try {
            input = open(file);
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    public String name() {
        return name;
    }

    /** The number of the line last read, from 1. */
    public long number() {
        return number;
    }

    public BadLine bad(String cause) {
        return new BadLine(name, number, cause);
    }

    /**
     * The next line, or null at the end.
     *
     * @throws BadLine if it is too long or not UTF-8
     */
    @Nullable
    public String next() {
        return Objects.toString(nextInPlace(), null);
    }

    /** The same in a buffer, which the next line overwrites. */
    @Nullable
    public CharBuffer nextInPlace() {
        int searched = 0;
        while (true) {
            int stop = start + searched;
            while (stop < end && buffer[stop] != '\n') {
                stop++;
            }
            searched = stop - start;
            if (insideLongLine) {
                insideLongLine = stop == end;
                start = Math.min(stop + 1, end);
                searched = 0;
                if (insideLongLine && !fill()) {
                    return null;
                }
            } else if (searched > Limits.SENTENCE_BYTES) {
                number++;
                insideLongLine = true;
                throw bad("the line has more than " + Wording.count(Limits.SENTENCE_BYTES, "byte")
                        + ", which is the limit; split it, and end lines with LF or CR LF");
            } else if (stop < end) {
                return take(stop, stop + 1);
            } else if (!fill()) {
                return start == end ? null : takeUnterminated();
            }
        }
    }

    @Nullable
    public String nextNotBlank() {
        return Objects.toString(nextNotBlankInPlace(), null);
    }

    @Nullable
    public CharBuffer nextNotBlankInPlace() {
        CharBuffer line = nextInPlace();
        while (line != null && TextFile.isBlank(line)) {
            line = nextInPlace();
        }
        return line;
    }

    @Override
    public void close() {
        try {
            input.close();
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    private CharBuffer take(int stop, int nextStart) {
        int from = start;
        int length = (stop > from && buffer[stop - 1] == '\r' ? stop - 1 : stop) - from;
        start = nextStart;
        if (number++ == 0) {
            refuseBinary(Arrays.copyOfRange(buffer, from, from + length));
        }
        if (decoded.capacity() < length) {
            decoded = CharBuffer.allocate(buffer.length);
        }
        if (decoder.reset()
                .decode(ByteBuffer.wrap(buffer, from, length), decoded.clear(), true)
                .isError()) {
            throw bad("not UTF-8; save the file as UTF-8" + (number == 1 ? ", or unpack it if it is compressed" : ""));
        }
        decoded.flip();
        // On any line, because files that were joined with cat keep their byte order marks.
        return decoded.hasRemaining() && decoded.get(0) == '\uFEFF' ? decoded.position(1) : decoded;
    }

    /** Most lines of such a file are valid UTF-8, and none means what it should; so it cannot be skipped past. */
    private void refuseBinary(byte[] firstLine) {
        String bytes = new String(firstLine, ISO_8859_1);
        if (bytes.startsWith("\u00FF\u00FE")
                || bytes.startsWith("\u00FE\u00FF")
                || StringUtils.countMatches(bytes, '\0') > 1) {
            throw new Failure(
                    name + ":1: not UTF-8 text, but UTF-16 or an archive; save the file as UTF-8, or unpack it");
        }
    }

    private CharBuffer takeUnterminated() {
        CharBuffer line = take(end, end);
        if (number == 1 && StringUtils.countMatches(line, '\r') + (buffer[end - 1] == '\r' ? 1 : 0) > 1) {
            throw new Failure(name + ": its lines end with CR alone; save it with LF or CR LF line ends");
        }
        return line;
    }

    private boolean fill() {
        if (start > 0) {
            System.arraycopy(buffer, start, buffer, 0, end - start);
            end -= start;
            start = 0;
        } else if (end == buffer.length) {
            buffer = Arrays.copyOf(buffer, buffer.length * 2);
        }
        try {
            int count = exhausted ? -1 : input.read(buffer, end, buffer.length - end);
            exhausted = count < 0;
            end += Math.max(count, 0);
            return !exhausted;
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    private static InputStream open(Path file) throws IOException {
        if (file.equals(TextFile.STANDARD_INPUT)) {
            return CloseShieldInputStream.wrap(System.in);
        }
        InputStream bytes = Files.newInputStream(file);
        try {
            return Strings.CI.endsWith(file.toString(), ".gz") ? new GZIPInputStream(bytes, BUFFER_BYTES) : bytes;
        } catch (IOException e) {
            bytes.close();
            throw e;
        }
    }

    private Failure unreadable(IOException cause) {
        String why = cause instanceof EOFException
                ? "the gzip data stops short; copy or download the file again"
                : Failure.describe(cause);
        return new Failure(name + ": " + why, cause);
    }
}
