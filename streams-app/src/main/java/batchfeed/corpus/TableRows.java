package batchfeed.corpus;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.text.BadLine;
import batchfeed.text.LineReader;
import batchfeed.text.TextFile;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The cells of each row below a table's header. */
final class TableRows {
    private final LineReader lines;
    private final Format format;
    private final TableHeader header;
    private final int namedWidth;
    private final Consumer<String> notices;
    private final Set<String> told = new HashSet<>();
    private long firstLine;

    TableRows(LineReader lines, Format format, TableHeader header, Consumer<String> notices) {
        this.lines = lines;
        this.format = format;
        this.header = header;
        this.namedWidth = header.named().size();
        this.notices = notices;
    }

    /** At least one cell for each name, or null at the end. */
    @Nullable
    List<String> next() {
        for (String line = lines.nextNotBlank(); line != null; line = lines.nextNotBlank()) {
            firstLine = lines.number();
            try {
                List<String> cells = header.dialect().split(line, this::breakAndNextLine);
                if (isHeader(cells)) {
                    tellOnce(firstLine, "the header comes again; skipped it, and any more of it");
                } else if (!cells.stream().allMatch(TextFile::isBlank)) {
                    checkShape(cells);
                    return cells;
                }
            } catch (BadSentence e) {
                throw fault(e.getMessage());
            }
        }
        return null;
    }

    /** A stray quotation mark may have swallowed good rows, so a row of several lines cannot be skipped. */
    private Failure fault(String cause) {
        return lines.number() == firstLine
                ? lines.bad(cause)
                : new Failure(lines.name() + ":" + firstLine + ": " + cause + " (the row runs on to line "
                        + lines.number() + ")");
    }

    /** Where the row last read begins. */
    String place() {
        return lines.name() + ":" + firstLine;
    }

    void tellOnce(long line, String notice) {
        if (told.add(notice)) {
            notices.accept(lines.name() + ":" + line + ": " + notice);
        }
    }

    private @Nullable String breakAndNextLine() {
        String lineBreak = lines.lineEnd();
        try {
            String line = lines.next();
            return line == null ? null : lineBreak + line;
        } catch (BadLine e) {
            throw new Failure(e.getMessage() + " (the row begins on line " + firstLine + ")", e);
        }
    }

    /** Files that were joined with cat keep their headers. With one column, the name might as well be a sentence. */
    private boolean isHeader(List<String> cells) {
        int same = 0;
        while (same < Math.min(namedWidth, cells.size())
                && cells.get(same).strip().equalsIgnoreCase(header.names().get(same))) {
            same++;
        }
        return namedWidth > 1 && same == namedWidth;
    }

    private void checkShape(List<String> cells) {
        // Many TSV files quote nothing. Two stray quotation marks there would silently join rows.
        if (lines.number() > firstLine
                && format == Format.TSV
                && cells.stream().anyMatch(cell -> cell.contains("\t"))) {
            throw malformed("a quoted cell holds both tabs and line breaks; add --no-quotes if the file quotes"
                    + " nothing, or --format csv if the cell is meant so");
        }
        boolean tooMany = cells.stream().skip(header.names().size()).anyMatch(cell -> !TextFile.isBlank(cell));
        if (tooMany || cells.size() < namedWidth) {
            throw malformed("the row has " + Wording.count(cells.size(), "cell") + ", but "
                    + (header.isGiven() ? "--columns names " + header.names().size() : "the header has " + namedWidth)
                    + (tooMany ? "; put a cell that holds the separator in double quotes" : ""));
        }
        if (!header.isGiven() && !cells.stream().skip(namedWidth).allMatch(TextFile::isBlank)) {
            tellOnce(
                    firstLine,
                    "left out a cell that has no name in the header; if it belongs to the text, put the text in double quotes");
        }
    }

    private static BadSentence malformed(String cause) {
        return new BadSentence(Reason.UNDECODABLE, cause);
    }
}
