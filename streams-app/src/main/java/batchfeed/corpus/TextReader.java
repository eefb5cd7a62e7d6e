package batchfeed.corpus;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.Sentence;
import batchfeed.text.BadLine;
import batchfeed.text.LineReader;
import batchfeed.text.TextFile;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A sentence a line, with the same line of the target and alignment files if there are any. */
final class TextReader implements SentenceReader {
    private final CorpusFile file;
    private final List<LineReader> sides;
    private final boolean splitsWords;
    private final @Nullable String[] row;

    TextReader(CorpusFile file, List<LineReader> sides, ReadSettings settings) {
        this.file = file;
        this.sides = sides;
        this.splitsWords = "text".equalsIgnoreCase(settings.fields().get("words"));
        this.row = new String[sides.size()];
    }

    /** Reads parallel files to their end, and refuses them if they are of unequal length. */
    void checkLengths() {
        while (true) {
            try {
                if (!readRow()) {
                    return;
                }
            } catch (BadLine reportedWhenItsTurnComes) {
                // Only the count matters here.
            }
        }
    }

    @Override
    public @Nullable Sentence next() {
        if (!readRow()) {
            return null;
        }
        String text = requireNonNull(row[0]);
        Sentence.Builder sentence = splitsWords
                ? Sentence.builder().words(TextFile.splitAtSpaces(text))
                : Sentence.builder().text(text);
        return sentence.target(file.target() == null ? null : row[1])
                .alignment(file.alignment() == null ? null : row[row.length - 1])
                .build();
    }

    @Override
    public BadLine bad(String cause) {
        return sides.get(0).bad(cause);
    }

    @Override
    public String adviceOn(List<String> missing) {
        String remedy = missing.equals(List.of("target"))
                ? "add --target FILE"
                : missing.equals(List.of("words"))
                        ? "add --field words=text to split its lines at spaces"
                        : missing.equals(List.of("label")) || missing.equals(List.of("labels"))
                                ? "add --format fasttext if its lines begin with " + FastTextReader.MARK
                                : "use a file that has them";
        return "it is read as plain text, so " + remedy + ", or name its format with --format";
    }

    /** Reads on to a line that is not blank on every side, and tells whether there was one. */
    private boolean readRow() {
        while (true) {
            BadLine firstBad = null;
            int ended = 0;
            boolean blank = true;
            for (int i = 0; i < row.length; i++) {
                try {
                    String line = sides.get(i).next();
                    row[i] = line;
                    ended += line == null ? 1 : 0;
                    blank &= line == null || TextFile.isBlank(line);
                } catch (BadLine bad) {
                    // The other sides must still move on, or they would drift apart.
                    firstBad = requireNonNullElse(firstBad, bad);
                    blank = false;
                }
            }
            if (ended == row.length) {
                return false;
            }
            if (!blank) {
                if (ended > 0) {
                    throw unequal();
                }
                if (firstBad != null) {
                    throw firstBad;
                }
                return true;
            }
        }
    }

    private Failure unequal() {
        String counts = sides.stream()
                .map(side -> side.name() + " has " + Wording.count(countLines(side), "line"))
                .collect(Collectors.joining(", "));
        return new Failure("parallel files must have the same number of lines, but " + counts);
    }

    private static long countLines(LineReader side) {
        while (true) {
            try {
                if (side.next() == null) {
                    return side.number();
                }
            } catch (BadLine countedAllTheSame) {
                // Only the count matters here.
            }
        }
    }
}
