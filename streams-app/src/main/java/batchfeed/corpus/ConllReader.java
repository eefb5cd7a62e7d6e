package batchfeed.corpus;

import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.record.Utf8List;
import batchfeed.text.LineReader;
import batchfeed.text.TextFile;
import java.nio.CharBuffer;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** A word a line in the first column, and its tag in another. There are no comments and no quoting. */
final class ConllReader implements SentenceReader {
    private static final int LAST_COLUMN = 0;

    private final LineReader lines;
    private final Blocks blocks;
    private final Cells cells = new Cells();
    private final int tagColumn;
    private final boolean wantsText;
    private final Consumer<String> notices;
    private boolean isFirst = true;
    private int width;
    private long lineOfWidth;

    ConllReader(LineReader lines, ReadSettings settings, Consumer<String> notices) {
        this.lines = lines;
        this.notices = notices;
        this.blocks = new Blocks(lines, ConllReader::isBreak);
        this.wantsText = settings.needs(Field.TEXT);
        String column = settings.tagColumn();
        this.tagColumn = column == null ? LAST_COLUMN : NumberUtils.toInt(column);
        if (column != null && tagColumn < 1) {
            throw new UsageError("--tag-column: expected a column's number, from 1, and got " + Wording.quote(column));
        }
    }

    @Override
    public @Nullable Sentence next() {
        Utf8List.Builder firstColumn = new Utf8List.Builder();
        Utf8List.Builder tags = new Utf8List.Builder();
        if (!blocks.next(line -> addWord(line, firstColumn, tags))) {
            return null;
        }
        List<String> words = firstColumn.build();
        if (isFirst
                && width > 2
                && words.size() > 1
                && IntStream.range(0, words.size()).allMatch(i -> words.get(i).equals(String.valueOf(i + 1)))) {
            notices.accept(lines.name()
                    + ": its first column is read as the words, but seems to number them; remove it, as with cut -f2-");
        }
        isFirst = false;
        return wantsText
                ? Sentence.builder().text(String.join(" ", words)).build()
                : Sentence.builder()
                        .words(words)
                        .tags(tags.size() == 0 ? null : tags.build())
                        .build();
    }

    @Override
    public String adviceOn(List<String> missing) {
        return missing.contains("tags")
                ? "it has only one column; put a tab or a space between each word and its tag"
                : "a column file holds only words and tags, so use another file, or name its format with --format";
    }

    private static boolean isBreak(CharBuffer line) {
        return TextFile.isBlank(line)
                || (line.charAt(0) == '-' && line.toString().startsWith("-DOCSTART-"));
    }

    private void addWord(CharBuffer line, Utf8List.Builder words, Utf8List.Builder tags) {
        cells.of(line);
        cells.stripEnd(0);
        // Where tabs separate the columns, a word may hold spaces.
        boolean tabbed = cells.contains(0, '\t');
        // Runs of tabs may only align the columns, but where those are counted an empty one counts.
        cells.split(tabbed ? '\t' : ' ', tabbed && tagColumn != LAST_COLUMN);
        if (width == 0) {
            adoptWidth();
        }
        if (cells.count() != width) {
            throw lines.bad("the line has " + Wording.count(cells.count(), "column") + ", but line " + lineOfWidth
                    + " has " + width + "; each line must be a word with its tags, or empty");
        }
        int tag = (tagColumn == LAST_COLUMN ? width : tagColumn) - 1;
        if (cells.length(0) == 0 || cells.length(tag) == 0) {
            throw lines.bad("the word or its tag is empty; fill it in, or put one tab between columns");
        }
        if (!cells.isBlank(0)) {
            cells.strip(0);
        }
        cells.addTo(words, 0);
        if (width > 1) {
            cells.strip(tag);
            cells.addTo(tags, tag);
        }
    }

    private void adoptWidth() {
        width = cells.count();
        lineOfWidth = lines.number();
        String place = lines.name() + ":" + lineOfWidth + ": ";
        if (tagColumn > width) {
            throw new UsageError(
                    place + "--tag-column is " + tagColumn + ", but the line has " + Wording.count(width, "column"));
        }
        if (width == ConlluReader.COLUMNS.size()
                && cells.string(0).equals("1")
                && cells.string(6).matches("\\d+|_")) {
            throw new UsageError(place + "the first of ten columns numbers the words; add --format conllu");
        }
    }
}
