package batchfeed.corpus;

import static java.util.Objects.requireNonNullElseGet;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.record.Utf8List;
import batchfeed.text.BadLine;
import batchfeed.text.LineReader;
import batchfeed.text.TextFile;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/** Universal Dependencies' format, and CoNLL-U Plus, which names its own columns. Multiword ranges and empty nodes are not words. */
final class ConlluReader implements SentenceReader {
    static final List<String> COLUMNS =
            List.of("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc");

    private static final int ABSENT = -1;
    private static final String DECLARATION = "global.columns";
    private static final String UNSPECIFIED = "_";
    private static final Pattern COMMENT = Pattern.compile("(?s)#\\s*(sent_id|text|global\\.columns)\\s*=(.*)");
    private static final Pattern RANGE_OR_EMPTY_NODE = Pattern.compile("\\d+[-.]\\d+");

    private final LineReader lines;
    private final Blocks blocks;
    private final Cells cells = new Cells();
    private final boolean wantsText;
    private final @Nullable String tagChoice;
    private Columns columns;

    /** The places of the columns that are read, from 0. */
    private record Columns(List<String> names, int id, int form, int tag, int head, int relation) {
        String tagName() {
            return tag == ABSENT ? "upos" : names.get(tag);
        }
    }

    ConlluReader(LineReader lines, ReadSettings settings) {
        this.lines = lines;
        this.blocks = new Blocks(lines, TextFile::isBlank);
        this.wantsText = settings.needs(Field.TEXT);
        this.tagChoice =
                lines.firstAhead().isEmpty() ? null : settings.columns().tagColumn();
        this.columns = columns(declaredNames(lines).orElse(COLUMNS));
    }

    /** Whether the file begins by naming its columns, as CoNLL-U Plus does. */
    static boolean namesColumns(LineReader lines) {
        return declaredNames(lines).isPresent();
    }

    private static Optional<List<String>> declaredNames(LineReader lines) {
        Matcher comment = COMMENT.matcher(lines.firstAhead());
        return comment.matches() && comment.group(1).equals(DECLARATION)
                ? Optional.of(namesIn(comment.group(2)))
                : Optional.empty();
    }

    private static List<String> namesIn(String declaration) {
        return List.of(StringUtils.split(declaration.toLowerCase(Locale.ROOT)));
    }

    private Columns columns(List<String> names) {
        if (!names.contains("form")) {
            throw new Failure(lines.name() + ": its # global.columns has no FORM, which is the column of the words");
        }
        int tag = tagChoice == null
                ? names.indexOf("upos")
                : NumberUtils.toInt(tagChoice, names.indexOf(tagChoice.toLowerCase(Locale.ROOT)) + 1) - 1;
        if (tagChoice != null && (tag < 0 || tag >= names.size())) {
            throw new UsageError("--tag-column: expected a number from 1 to " + names.size() + " or one of "
                    + Wording.shorten(String.join(", ", names), 300) + ", and got " + Wording.quote(tagChoice));
        }
        return new Columns(
                names, names.indexOf("id"), names.indexOf("form"), tag, names.indexOf("head"), names.indexOf("deprel"));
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
    public BadLine bad(String cause) {
        return lines.bad(cause);
    }

    @Override
    public String adviceOn(List<String> missing) {
        if (missing.contains("tags")) {
            return columns.tag() == ABSENT
                    ? "it has the columns " + FieldAdvice.some(columns.names()) + ", so pick one with --tag-column"
                    : "its " + columns.tagName() + " column holds only _, so pick another with --tag-column";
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
            // Where the words come first, one may begin with #.
            if (line.charAt(0) == '#' && (columns.form() > 0 || isComment(line))) {
                Matcher comment = COMMENT.matcher(line.toString());
                if (comment.matches() && comment.group(1).equals(DECLARATION)) {
                    columns = columns(namesIn(comment.group(2)));
                } else if (comment.matches()) {
                    comments.put(comment.group(1), TextFile.strip(comment.group(2)));
                }
                return;
            }
            cells.of(line);
            cells.strip(0);
            cells.split('\t', true);
            int width = columns.names().size();
            if (cells.count() != width) {
                throw lines.bad(
                        columns.names().equals(COLUMNS)
                                ? "CoNLL-U has 10 columns between tabs, and this line has " + cells.count()
                                        + "; name other columns in a first line such as '# global.columns = ID FORM NE', or add --format conll"
                                : "# global.columns names " + Wording.count(width, "column") + ", and this line has "
                                        + cells.count() + " between tabs");
            }
            String number = columns.id() == ABSENT ? Integer.toString(words.size() + 1) : cells.string(columns.id());
            if (number.equals(Integer.toString(words.size() + 1))) {
                addWord();
            } else if (!RANGE_OR_EMPTY_NODE.matcher(number).matches()) {
                throw lines.bad("expected word " + (words.size() + 1) + " and found " + Wording.quote(number)
                        + "; an empty line belongs after each sentence, and nowhere else");
            }
        }

        private boolean isComment(CharBuffer line) {
            return words.size() == 0 && line.chars().noneMatch(each -> each == '\t');
        }

        private void addWord() {
            cells.addTo(words, columns.form());
            if (columns.tag() != ABSENT) {
                cells.addTo(tags, columns.tag());
            }
            if (columns.relation() != ABSENT) {
                cells.addTo(relations, columns.relation());
            }
            String head = columns.head() == ABSENT ? UNSPECIFIED : cells.string(columns.head());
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
            boolean untagged = Strings.CS.equalsAny(columns.tagName(), "upos", "xpos") && allUnspecified(tagList);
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
