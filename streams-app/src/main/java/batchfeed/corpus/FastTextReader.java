package batchfeed.corpus;

import batchfeed.error.Wording;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.text.BadLine;
import batchfeed.text.LineReader;
import batchfeed.text.TextFile;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A sentence a line: its labels, each as {@code __label__name}, and then its text. */
final class FastTextReader implements SentenceReader {
    static final String MARK = "__label__";

    private static final Pattern LABEL = Pattern.compile("[ \\t]*+" + MARK + "([^ \\t]*+)[ \\t]*+");

    private final LineReader lines;
    private final boolean wantsOne;
    private final boolean wantsList;

    FastTextReader(LineReader lines, ReadSettings settings) {
        this.lines = lines;
        this.wantsOne = settings.needs(Field.LABEL);
        this.wantsList = settings.needs(Field.LABELS);
    }

    @Override
    public @Nullable Sentence next() {
        String line = lines.nextNotBlank();
        if (line == null) {
            return null;
        }
        List<String> labels = new ArrayList<>();
        Matcher label = LABEL.matcher(line);
        while (label.lookingAt()) {
            labels.add(label.group(1));
            label.region(label.end(), line.length());
        }
        String text = TextFile.strip(line.substring(label.regionStart()));
        if (text.contains(MARK) || labels.contains("")) {
            throw bad(
                    "the line must begin with its labels, as in " + MARK + "spam, and have none after its text begins");
        }
        if (wantsOne && labels.size() > 1) {
            throw bad("the line has " + Wording.count(labels.size(), "label")
                    + "; for several, set 'problem: multi-label' in the config");
        }
        Sentence.Builder sentence = Sentence.builder().text(text);
        return wantsList || labels.size() > 1
                ? sentence.set(Field.LABELS, labels).build()
                : sentence.label(labels.isEmpty() ? null : labels.get(0)).build();
    }

    @Override
    public BadLine bad(String cause) {
        return lines.bad(cause);
    }

    @Override
    public String adviceOn(List<String> missing) {
        return "a fastText line holds only labels, as in " + MARK + "spam, and then a text";
    }
}
