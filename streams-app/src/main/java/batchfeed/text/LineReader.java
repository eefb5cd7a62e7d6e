package batchfeed.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A file's lines. It finds a line's end before it decodes it, so that bad bytes are blamed on the right line and spoil
 * no other. The JDK's readers would also end a line at a lone CR, and hold a line of any length.
 */
public final class LineReader implements AutoCloseable {
    /** The most of one overlong line or record that is passed over. A small compressed file can hold an endless one. */
    public static final int LONGEST_SKIPPED = 32 * Limits.SENTENCE_BYTES;

    private static final int BUFFER_BYTES = 1 << 16;

    public record Line(long number, String text) {}

    private final String name;
    private final @Nullable Packing packing;
    private final InputStream input;
    private final CharsetDecoder decoder = UTF_8.newDecoder();
    private byte[] buffer = new byte[BUFFER_BYTES];
    private CharBuffer decoded = CharBuffer.allocate(0);
    private int start;
    private int end;
    private long number;
    private String lineEnd = "";
    private boolean insideLongLine;
    private long skipped;
    private boolean begun;
    private boolean exhausted;

    public LineReader(Path file) {
        name = TextFile.nameOf(file);
        packing = Packing.of(file).orElse(null);
        if (Files.isDirectory(file)) {
            throw new Failure(name + ": is a folder; name the files in it");
        }
        try {
            input = file.equals(TextFile.STANDARD_INPUT)
                    ? CloseShieldInputStream.wrap(System.in)
                    : packing == null ? Files.newInputStream(file) : packing.open(file);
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

    /** What ended the line last read: LF, CR LF, or nothing at the end of the file. */
    public String lineEnd() {
        return lineEnd;
    }

    public BadLine bad(String cause) {
        return new BadLine(name + ":" + number, cause);
    }

    /**
     * The first few wanted lines that are still to come, which stay unread. It looks as far as the longest line, and
     * minds no bad bytes.
     */
    public List<Line> ahead(Predicate<String> wanted, int count) {
        List<Line> found = new ArrayList<>();
        long place = number;
        int from = 0;
        int to = 0;
        while (found.size() < count && from <= Limits.SENTENCE_BYTES) {
            while (start + to < end && buffer[start + to] != '\n') {
                to++;
            }
            boolean isWhole = start + to < end;
            if (!isWhole && to <= Limits.SENTENCE_BYTES && fill()) {
                continue;
            }
            String text = StringUtils.strip(new String(buffer, start + from, to - from, UTF_8), "\uFEFF\r");
            place++;
            if ((isWhole || to > from) && wanted.test(text)) {
                found.add(new Line(place, text));
            }
            if (!isWhole) {
                break;
            }
            from = ++to;
        }
        return found;
    }

    /** The first line to come that is not blank, which stays unread; empty if there is none. */
    public String firstAhead() {
        return ahead(line -> !TextFile.isBlank(line), 1).stream()
                .map(Line::text)
                .findFirst()
                .orElse("");
    }

    /** For a format whose records are not lines: the next byte, or -1 at the end. */
    public int nextByte() {
        while (start == end) {
            if (!fill()) {
                return -1;
            }
        }
        byte next = buffer[start++];
        number += next == '\n' ? 1 : 0;
        return next & 0xFF;
    }

    /** Passes over this many bytes or all that are left, which shows whether they can be unpacked. */
    public void pass(long bytes) {
        for (long left = bytes; left > 0 && fill(); start = end) {
            left -= end - start;
        }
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
                skipped += searched;
                if (skipped > LONGEST_SKIPPED) {
                    throw new Failure(name + ":" + number + ": the line goes on for more than "
                            + Wording.count(LONGEST_SKIPPED, "byte") + ", which is too far to skip; split it");
                }
                insideLongLine = stop == end;
                start = Math.min(stop + 1, end);
                searched = 0;
                if (insideLongLine && !fill()) {
                    return null;
                }
            } else if (searched > Limits.SENTENCE_BYTES) {
                number++;
                insideLongLine = true;
                skipped = 0;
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
        lineEnd = stop == nextStart ? "" : from + length < stop ? "\r\n" : "\n";
        number++;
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
        int count = exhausted ? -1 : read();
        exhausted = count < 0;
        end += Math.max(count, 0);
        if (!begun && end > 0) {
            begun = true;
            Content.requireText(packing == null ? name : name + ", once unpacked", buffer, end);
        }
        return !exhausted;
    }

    private int read() {
        try {
            return input.read(buffer, end, buffer.length - end);
        } catch (IOException e) {
            throw packing == null ? unreadable(e) : packing.fault(name, e);
        }
    }

    private Failure unreadable(IOException cause) {
        return new Failure(name + ": " + Failure.describe(cause), cause);
    }
}
