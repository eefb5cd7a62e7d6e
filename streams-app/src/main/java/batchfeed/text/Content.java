package batchfeed.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import java.util.Arrays;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** The kinds of file that are mistaken for text, and the first bytes that give each away. */
public enum Content {
    GZIP("\\x1F\\x8B", "is compressed with gzip; end its name in .gz, or unpack it"),
    ZSTD("\\(\\xB5/\\xFD|[P-_]\\*M\\x18", "is compressed with zstd; end its name in .zst, or unpack it"),
    BZIP2("BZh[1-9](1AY&SY|\\x17rE8P)", "is compressed with bzip2; end its name in .bz2, or unpack it"),
    XZ("\\xFD7zXZ\\x00", "is compressed with xz; end its name in .xz, or unpack it"),
    PARQUET("PAR1[\\x00-\\x08\\x0E-\\x1F]", "is Parquet; save it uncompressed, under a name that ends in .parquet"),
    ARROW(
            "ARROW1\\x00|\\xFF{4}",
            "is an Arrow file; write the data with to_parquet(), or post it with the Python client"),
    ZIP("PK\\x03\\x04", "is a zip archive or a workbook; unpack it, or save the sheet as CSV UTF-8"),
    WORKBOOK("\\xD0\\xCF\\x11\\xE0", "is an Office document; save the sheet as CSV UTF-8"),
    ARCHIVE("(?s).{257}ustar(\\x00|  \\x00)|7z\\xBC\\xAF|Rar!\\x1A|\\x04\"M\\x18", "is an archive; unpack it"),
    PDF("%PDF-\\d", "is a PDF; extract its text first"),
    LFS_POINTER(
            "version \\S+git-lfs\\S+\\r?\\noid ",
            "is a Git LFS pointer, not the data that it stands for; fetch that with 'git lfs pull'");

    /** How many of a file's first bytes tell its kind. */
    public static final int TELLING_BYTES = 512;

    private final Pattern start;
    private final String verdict;

    Content(String start, String verdict) {
        this.start = Pattern.compile(start);
        this.verdict = verdict;
    }

    public static Optional<Content> of(byte[] head, int length) {
        String bytes = new String(head, 0, Math.min(length, TELLING_BYTES), ISO_8859_1);
        return Arrays.stream(values())
                .filter(kind -> kind.start.matcher(bytes).lookingAt())
                .findFirst();
    }

    /** What the file is, and what to do with it: a clause that lacks only its subject. */
    public String verdict() {
        return verdict;
    }

    /** Many lines of such a file are valid UTF-8, and none means what it should; so it cannot be skipped past. */
    static void requireText(String file, byte[] head, int length) {
        Optional<Content> kind = of(head, length);
        if (kind.isPresent()) {
            throw new Failure(file + ": " + kind.get().verdict);
        }
        String bytes = new String(head, 0, Math.min(length, 8 * TELLING_BYTES), ISO_8859_1);
        long controls = bytes.chars()
                .filter(each -> each < '\t' || (each > '\r' && each < 0x1B))
                .count();
        int notUtf8 = StringUtils.countMatches(new String(head, 0, bytes.length(), UTF_8), '\uFFFD');
        if (bytes.startsWith("\u00FF\u00FE")
                || bytes.startsWith("\u00FE\u00FF")
                || StringUtils.countMatches(StringUtils.substringBefore(bytes, '\n'), '\0') > 1
                || (20 * controls > bytes.length() && notUtf8 > 16)) {
            throw new Failure(file + ":1: not UTF-8 text, but UTF-16 or binary data; save the file as UTF-8");
        }
    }
}
