package batchfeed.corpus;

import batchfeed.error.Failure;
import batchfeed.record.BadSentence;
import batchfeed.record.JsonTree;
import batchfeed.text.BadLine;
import batchfeed.text.LineReader;
import batchfeed.text.Rows;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.CharBuffer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A JSON object a line. */
final class JsonLines implements Rows {
    /** The first line of JSON whose records are not lines: an array of objects, or an indented object. */
    static final Pattern DOCUMENT_START = Pattern.compile("\\s*+(\\[\\s*+(\\{\\s*+(\"|$)|$)|\\{\\s*+$)");

    private final LineReader lines;

    JsonLines(LineReader lines) {
        this.lines = lines;
        if (DOCUMENT_START.matcher(lines.firstAhead()).lookingAt()) {
            throw new Failure(lines.name() + ": JSON Lines has one whole object on each line, and this is an array or"
                    + " an indented object; add --format json");
        }
    }

    @Override
    public @Nullable ObjectNode next() {
        CharBuffer line = lines.nextNotBlankInPlace();
        try {
            return line == null ? null : (ObjectNode) JsonTree.parse(line);
        } catch (BadSentence e) {
            boolean isCut = lines.lineEnd().isEmpty() && e.getMessage().contains("end-of-input");
            throw bad(e.getMessage() + (isCut ? "; the file stops short" : ""));
        }
    }

    @Override
    public BadLine bad(String cause) {
        return lines.bad(cause);
    }
}
