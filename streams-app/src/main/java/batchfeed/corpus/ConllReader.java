package batchfeed.corpus;

import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.record.Utf8List;
import batchfeed.text.BadLine;
import batchfeed.text.LineReader;
import batchfeed.text.TextFile;
import java.nio.CharBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** A word a line in one column, and its tag in another. There is no quoting, and a word may begin with #. */
final class ConllReader implements SentenceReader {
    private static final int UNNAMED = 0;
    private static final List<String> NUMBERINGS = List.of("1 2", "1 1", "0 1", "0 0");

    private final LineReader lines;
    private final Blocks blocks;
    private final Cells cells = new Cells();
    private final int wordColumn;
    private final int tagColumn;
    private final boolean skipsComments;
    private final boolean wantsText;
    private final Consumer<String> notices;
    private boolean toldOfComments;
    private boolean isTabbed;
    private int width;
    private long lineOfWidth;

    ConllReader(LineReader lines, ReadSettings settings, Consumer<String> notices) {
        this.lines = lines;
        this.notices = notices;
        this.blocks = new Blocks(lines, ConllReader::isBreak);
        this.wantsText = settings.needs(Field.TEXT);
        this.wordColumn = number("--word-column", settings.columns().wordColumn());
        this.tagColumn = number("--tag-column", settings.columns().tagColumn());
        this.skipsComments = settings.columns().comments();
        // Only a line that cannot be a comment shows how many columns a word has.
        List<LineReader.Line> first = lines.ahead(line -> !isBreak(line) && !line.startsWith("#"), 2);
        if (!first.isEmpty()) {
            study(first.get(0), first.get(first.size() - 1));
        }
    }

    @Override
    public @Nullable Sentence next() {
        Draft draft = new Draft();
        while (draft.words.size() == 0) {
            if (!blocks.next(draft::add)) {
                return null;
            }
        }
        List<String> words = draft.words.build();
        return wantsText
                ? Sentence.builder().text(String.join(" ", words)).build()
                : Sentence.builder()
                        .words(words)
                        .tags(draft.tags.size() == 0 ? null : draft.tags.build())
                        .build();
    }

    @Override
    public BadLine bad(String cause) {
        return lines.bad(cause);
    }

    @Override
    public String adviceOn(List<String> missing) {
        if (!missing.contains("tags")) {
            return "a column file holds only words and tags, so use another file, or name its format with --format";
        }
        return width > 1
                ? "the words are in its last column, so name that of the tags with --tag-column"
                : "it has only one column; put a tab or a space between each word and its tag";
    }

    private static int number(String option, @Nullable String column) {
        if (column != null && NumberUtils.toInt(column) < 1) {
            throw new UsageError(option + ": expected a column's number, from 1, and got " + Wording.quote(column));
        }
        return column == null ? UNNAMED : NumberUtils.toInt(column);
    }

    private static boolean isBreak(CharSequence line) {
        return TextFile.isBlank(line)
                || (line.charAt(0) == '-' && line.toString().startsWith("-DOCSTART-"));
    }

    private void study(LineReader.Line first, LineReader.Line second) {
        split(CharBuffer.wrap(second.text().toCharArray()));
        String secondStart = cells.string(0);
        int secondWidth = cells.count();
        isTabbed = TextFile.strip(first.text()).contains("\t");
        boolean mayBeSpace = split(CharBuffer.wrap(first.text().toCharArray()));
        adoptWidth(mayBeSpace && secondWidth == cells.count() + 1 ? secondWidth : cells.count(), first.number());
        if (wordColumn != UNNAMED || cells.count() != width) {
            return;
        }
        String place = lines.name() + ":" + lineOfWidth + ": ";
        if (width == ConlluReader.COLUMNS.size()
                && cells.string(0).equals("1")
                && cells.string(6).matches("\\d+|_")) {
            throw new UsageError(place + "the first of ten columns numbers the words; add --format conllu");
        }
        if (width > 2 && NUMBERINGS.contains(cells.string(0) + " " + secondStart)) {
            throw new UsageError(place + "the first column seems to number the words; add --word-column 2"
                    + (width > 3 && tagColumn == UNNAMED ? " --tag-column 3" : "")
                    + ", or --word-column 1 if the numbers are the words");
        }
    }

    private void adoptWidth(int count, long line) {
        width = count;
        lineOfWidth = line;
        if (Math.max(tagColumn, wordColumn) > width) {
            throw new UsageError(lines.name() + ":" + line + ": "
                    + (tagColumn > width ? "--tag-column is " + tagColumn : "--word-column is " + wordColumn)
                    + ", but the line has " + Wording.count(width, "column"));
        }
    }

    /** Tells whether the line begins as one does whose word is a space. */
    private boolean split(CharBuffer line) {
        cells.of(line);
        cells.stripEnd(0);
        // Where tabs separate the columns, a word may hold spaces.
        boolean tabbed = cells.contains(0, '\t');
        // Runs of tabs may only align the columns, but where those are counted an empty one counts.
        cells.split(tabbed ? '\t' : ' ', tabbed && (tagColumn != UNNAMED || wordColumn != UNNAMED));
        return !tabbed && line.charAt(0) == ' ' && line.charAt(1) == ' ' && wordColumn <= 1;
    }

    private final class Draft {
        private final Utf8List.Builder words = new Utf8List.Builder();
        private final Utf8List.Builder tags = new Utf8List.Builder();
        private boolean isAboveWords = true;

        void add(CharBuffer line) {
            if (split(line) && cells.count() == width - 1) {
                cells.addFirst(line.position(), line.position() + 1);
            }
            isAboveWords &= line.charAt(0) == '#';
            if (isAboveWords && isComment(line)) {
                return;
            }
            if (width == 0) {
                adoptWidth(cells.count(), lines.number());
            }
            if (cells.count() != width) {
                throw bad("the line has " + Wording.count(cells.count(), "column") + ", but line " + lineOfWidth
                        + " has " + width + "; each line must be a word with its tags, or empty");
            }
            int word = Math.max(wordColumn, 1) - 1;
            int tag = (tagColumn == UNNAMED ? width : tagColumn) - 1;
            if (cells.length(word) == 0 || cells.length(tag) == 0) {
                throw bad("the word or its tag is empty; fill it in, or put one tab between columns");
            }
            if (!cells.isBlank(word)) {
                cells.strip(word);
            }
            cells.addTo(words, word);
            if (tag != word || (width > 1 && tagColumn != UNNAMED)) {
                cells.strip(tag);
                cells.addTo(tags, tag);
            }
        }

        private boolean isComment(CharBuffer line) {
            boolean lacksTabs = isTabbed && cells.length(0) == 1 && line.chars().noneMatch(each -> each == '\t');
            if (skipsComments || lacksTabs || (width > 0 && cells.count() != width)) {
                return true;
            }
            if (!toldOfComments) {
                toldOfComments = true;
                notices.accept(lines.name() + ":" + lines.number() + ": this # line has a word's columns, so it and any"
                        + " like it are read as words; if they are comments, add --comments");
            }
            return false;
        }
    }
}
