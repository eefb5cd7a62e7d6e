package batchfeed.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import batchfeed.error.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** What all text files share: UTF-8, maybe compressed, with lines that end at LF or CR LF and nowhere else. */
public final class TextFile {
    public static final Path STANDARD_INPUT = Path.of("-");

    private static final int TAIL_BYTES = 256;

    private TextFile() {}

    /**
     * Every line, the empty ones too, without a byte order mark.
     *
     * @throws Failure if the file cannot be read, or is not UTF-8
     */
    public static List<String> lines(Path file) {
        try (LineReader reader = new LineReader(file)) {
            List<String> lines = new ArrayList<>();
            for (String line = reader.next(); line != null; line = reader.next()) {
                lines.add(line);
            }
            return lines;
        }
    }

    /** A file's last bytes as they are stored, one character for each. */
    public static String tail(Path file) {
        try (InputStream bytes = Files.newInputStream(file)) {
            bytes.skipNBytes(Math.max(0, Files.size(file) - TAIL_BYTES));
            return new String(bytes.readNBytes(TAIL_BYTES), ISO_8859_1);
        } catch (IOException e) {
            throw new Failure(file + ": " + Failure.describe(e), e);
        }
    }

    /** Whether it can be read only once, as standard input and pipes can. */
    public static boolean isStream(Path file) {
        return file.equals(STANDARD_INPUT)
                || (Files.exists(file) && !Files.isRegularFile(file) && !Files.isDirectory(file));
    }

    public static String nameOf(Path file) {
        return file.equals(STANDARD_INPUT) ? "standard input" : file.toString();
    }

    /** Other white space is not blank: U+3000, for one, is a word in some corpora. */
    public static boolean isBlank(CharSequence line) {
        // StringUtils.containsOnly would take an eighth of post's time.
        for (int i = 0; i < line.length(); i++) {
            if (!isBlank(line.charAt(i))) {
                return false;
            }
        }
        return true;
    }

    public static boolean isBlank(char character) {
        return character == ' ' || character == '\t' || character == '\r';
    }

    public static String strip(String cell) {
        return StringUtils.strip(cell, " \t\r");
    }

    public static List<String> splitAtSpaces(String text) {
        return Arrays.asList(StringUtils.split(text, ' '));
    }
}
