package batchfeed.corpus;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.record.Utf8List;
import batchfeed.text.LineReader;
import batchfeed.text.TextFile;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Universal Dependencies' format. Multiword ranges and empty nodes are not words. */
final class ConlluReader implements SentenceReader {
    static final List<String> COLUMNS =
            List.of("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc");

    private static final int FORM = 1;
    private static final int UPOS = 3;
    private static final int XPOS = 4;
    private static final int HEAD = 6;
    private static final int DEPREL = 7;
    private static final String UNSPECIFIED = "_";
    private static final Pattern COMMENT = Pattern.compile("(?s)#\\s*(sent_id|text)\\s*=(.*)");
    private static final Pattern RANGE_OR_EMPTY_NODE = Pattern.compile("\\d+[-.]\\d+");

    private final LineReader lines;
    private final Blocks blocks;
    private final Cells cells = new Cells();
    private final int tagColumn;
    private final boolean wantsText;

    ConlluReader(LineReader lines, ReadSettings settings) {
        this.lines = lines;
        this.blocks = new Blocks(lines, TextFile::isBlank);
        this.wantsText = settings.needs(Field.TEXT);
        String column = requireNonNullElse(settings.tagColumn(), "upos");
        this.tagColumn = NumberUtils.toInt(column, COLUMNS.indexOf(column.toLowerCase(Locale.ROOT)) + 1) - 1;
        if (tagColumn < 0 || tagColumn >= COLUMNS.size()) {
            throw new UsageError("--tag-column: expected a number from 1 to 10 or one of " + String.join(", ", COLUMNS)
                    + ", and got " + Wording.quote(column));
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
        return draft.toSentence();
    }

    @Override
    public String adviceOn(List<String> missing) {
        if (missing.contains("tags")) {
            return "its " + COLUMNS.get(tagColumn) + " column holds only _, so pick another with --tag-column";
        }
        return missing.contains("heads") || missing.contains("relations")
                ? "it has _ in their place, so it serves only 'mode: inference'"
                : "CoNLL-U has no place for that, so use another file";
    }

    private final class Draft {
        private final Map<String, String> comments = new HashMap<>();
        private final Utf8List.Builder words = new Utf8List.Builder();
        private final Utf8List.Builder tags = new Utf8List.Builder();
        private final List<Integer> heads = new ArrayList<>();
        private final Utf8List.Builder relations = new Utf8List.Builder();

        void add(CharBuffer line) {
            if (line.charAt(0) == '#') {
                Matcher comment = COMMENT.matcher(line.toString());
                if (comment.matches()) {
                    comments.put(comment.group(1), TextFile.strip(comment.group(2)));
                }
                return;
            }
            cells.of(line);
            cells.strip(0);
            cells.split('\t', true);
            if (cells.count() != COLUMNS.size()) {
                throw lines.bad("CoNLL-U has 10 columns between tabs, and this line has " + cells.count()
                        + "; for a word and its tag on each line, add --format conll");
            }
            String number = cells.string(0);
            if (number.equals(Integer.toString(words.size() + 1))) {
                addWord();
            } else if (!RANGE_OR_EMPTY_NODE.matcher(number).matches()) {
                throw lines.bad("expected word " + (words.size() + 1) + " and found " + Wording.quote(number)
                        + "; an empty line belongs after each sentence, and nowhere else");
            }
        }

        private void addWord() {
            cells.addTo(words, FORM);
            cells.addTo(tags, tagColumn);
            cells.addTo(relations, DEPREL);
            String head = cells.string(HEAD);
            if (!head.equals(UNSPECIFIED)) {
                try {
                    heads.add(Integer.valueOf(head));
                } catch (NumberFormatException e) {
                    throw lines.bad("the head " + Wording.quote(head) + " is neither a word's number nor _");
                }
            }
        }

        Sentence toSentence() {
            Sentence.Builder sentence = Sentence.builder().id(comments.get("sent_id"));
            if (wantsText) {
                return sentence.text(requireNonNullElseGet(comments.get("text"), () -> String.join(" ", words.build())))
                        .build();
            }
            List<String> tagList = tags.build();
            List<String> relationList = relations.build();
            // In the other columns _ is a value: no features, or an underscore's lemma.
            boolean untagged = (tagColumn == UPOS || tagColumn == XPOS) && allUnspecified(tagList);
            return sentence.words(words.build())
                    .tags(untagged ? null : tagList)
                    .heads(heads.isEmpty() ? null : heads)
                    .relations(allUnspecified(relationList) ? null : relationList)
                    .build();
        }
    }

    private static boolean allUnspecified(List<String> column) {
        return column.stream().allMatch(UNSPECIFIED::equals);
    }
}
