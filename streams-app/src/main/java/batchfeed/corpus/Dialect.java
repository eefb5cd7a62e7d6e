package batchfeed.corpus;

import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Limits;
import batchfeed.record.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * How a table's rows split into cells, by RFC 4180. FastCSV 4.2 bounds a cell's size too, but in silence it ends a row at
 * a lone CR and takes the rest of a file for a cell whose quote is not closed, and it cannot go on after a bad row.
 *
 * @param padded whether spaces after a separator are padding rather than text
 */
record Dialect(char separator, boolean quotes, boolean padded) {
    /**
     * @param moreLines gives the line break and the next line when a quoted cell holds one, or null at the end
     * @throws BadSentence if the quotes are malformed
     */
    List<String> split(String firstLine, Supplier<@Nullable String> moreLines) {
        List<String> cells = new ArrayList<>();
        String line = firstLine;
        long rowLength = line.length();
        int at = 0;
        while (true) {
            at = padded ? afterSpaces(line, at) : at;
            if (quotes && line.startsWith("\"", at)) {
                StringBuilder cell = new StringBuilder();
                at++;
                while (true) {
                    int quote = line.indexOf('"', at);
                    if (quote < 0) {
                        cell.append(line, at, line.length());
                        line = rowLength > Limits.SENTENCE_BYTES ? null : moreLines.get();
                        if (line == null) {
                            throw malformed("a quotation mark opens a cell and none closes it");
                        }
                        rowLength += line.length();
                        at = 0;
                    } else if (line.startsWith("\"", quote + 1)) {
                        cell.append(line, at, quote + 1);
                        at = quote + 2;
                    } else {
                        cells.add(cell.append(line, at, quote).toString());
                        at = afterSpaces(line, quote + 1);
                        at = at == line.length() - 1 && line.endsWith("\r") ? at + 1 : at;
                        break;
                    }
                }
                if (at < line.length() && line.charAt(at) != separator) {
                    throw malformed("text follows a quoted cell: " + Wording.quote(line.substring(at)));
                }
            } else {
                int stop = line.indexOf(separator, at);
                // On Windows, Python's csv module ends rows with CR CR LF unless it is told not to.
                cells.add(stop < 0 ? StringUtils.stripEnd(line.substring(at), "\r") : line.substring(at, stop));
                at = stop < 0 ? line.length() : stop;
            }
            if (at++ >= line.length()) {
                return cells;
            }
        }
    }

    private static int afterSpaces(String line, int from) {
        int at = from;
        while (at < line.length() && line.charAt(at) == ' ') {
            at++;
        }
        return at;
    }

    private static BadSentence malformed(String cause) {
        return new BadSentence(
                Reason.UNDECODABLE,
                cause + "; inside quotes write \"\" for \", or add --no-quotes if the file quotes nothing");
    }
}
