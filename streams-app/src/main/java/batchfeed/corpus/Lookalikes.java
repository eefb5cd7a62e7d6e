package batchfeed.corpus;

import batchfeed.error.UsageError;
import batchfeed.text.TextFile;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Tells by a file's first line that it is text of another kind than its name says. */
final class Lookalikes {
    private static final Pattern JSON_OBJECT = Pattern.compile("\\s*+\\{\\s*+\"[^\"]*+\"\\s*+:");
    private static final Pattern WEB_PAGE = Pattern.compile("(?i)\\s*+<(!doctype html|html[ >])");
    private static final Pattern CONLLU = Pattern.compile("# ?(sent_id ?=|newdoc\\b|global\\.columns ?=)");

    private Lookalikes() {}

    /** A stream has no name that could be wrong, so its reader is only told. */
    static void check(CorpusFile file, String firstLine, Consumer<String> notices) {
        Format format = file.format();
        String found;
        if (WEB_PAGE.matcher(firstLine).lookingAt()) {
            found = "a web page, as a failed download leaves; download it again";
        } else if (format != Format.JSON && format != Format.JSONL && isJson(firstLine, format)) {
            found = "JSON; add --format json";
        } else if (format == Format.TEXT && firstLine.startsWith(FastTextReader.MARK)) {
            found = "fastText; add --format fasttext";
        } else if (format == Format.TEXT && CONLLU.matcher(firstLine).lookingAt()) {
            found = "CoNLL-U; add --format conllu";
        } else {
            return;
        }
        String message = TextFile.nameOf(file.path()) + ": looks like " + found
                + (format == Format.TEXT ? ", or add --format text to take each line as a sentence" : "");
        if (!file.isStream() || format != Format.TEXT) {
            throw new UsageError(message);
        }
        notices.accept(message);
    }

    /** In a file that has a word a line, a bracket may be the first word. */
    private static boolean isJson(String line, Format format) {
        return JSON_OBJECT.matcher(line).lookingAt()
                || (JsonLines.DOCUMENT_START.matcher(line).lookingAt()
                        && !(format.hasWordPerLine() && line.strip().length() == 1));
    }
}
