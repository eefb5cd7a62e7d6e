package batchfeed.corpus;

import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Field;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import batchfeed.text.LineReader;
import batchfeed.text.TextFile;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** CSV and TSV: a header names the fields, and each row below it is a sentence. */
final class TableReader implements SentenceReader {
    private static final Pattern LIST_START =
            Pattern.compile("\\[(['\"{]|-?\\d+[, ]|\\d*]$|\\s+(\\{\\s*\"|-?\\d+,|(['\"])\\S.*\\3\\s*(,|]$)))");
    private static final Pattern TUPLE = Pattern.compile("(?s)\\((['\"].*['\"]|\\d+(?:, \\d+)*),?\\)");
    private static final ObjectMapper LISTS = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    /** @param keepsBlank whether a blank cell is a value, rather than none */
    private record Column(String field, Field.Type type, String name, int place, boolean keepsBlank) {}

    private final LineReader lines;
    private final Format format;
    private final ReadSettings settings;
    private final SentenceJson fields;
    private final TableHeader header;
    private final List<Column> columns = new ArrayList<>();
    private final int namedWidth;
    private final Consumer<String> notices;
    private final Set<String> told = new HashSet<>();

    TableReader(LineReader lines, Format format, ReadSettings settings, Consumer<String> notices) {
        this.lines = lines;
        this.format = format;
        this.settings = settings;
        this.notices = notices;
        this.fields = settings.json();
        this.header = requireNonNullElse(
                TableHeader.find(lines, format, settings, notices),
                new TableHeader(0, new Dialect(',', true, false), List.of()));
        int width = header.names().size();
        while (width > 0 && header.names().get(width - 1).isEmpty()) {
            width--;
        }
        namedWidth = width;
        if (width == 0 && lines.nextNotBlank() == null) {
            return;
        }
        settings.names().forEach(this::findColumn);
        List<String> present = columns.stream().map(Column::field).toList();
        Set<String> missing = new LinkedHashSet<>(settings.missingFrom(present));
        settings.mappedFields().stream()
                .filter(field -> !present.contains(field) && !settings.isHalf(present))
                .forEach(missing::add);
        if (!missing.isEmpty() || header.line() != lines.number()) {
            List<String> lacking = missing.isEmpty() ? settings.bodyFields().subList(0, 1) : List.copyOf(missing);
            throw new UsageError(lines.name() + ":" + header.line() + ": the header has no column for "
                    + String.join(" or ", lacking) + "; " + adviceOn(lacking));
        }
        settings.noteHalves(lines.name(), present, notices);
    }

    @Override
    public @Nullable Sentence next() {
        for (String line = lines.nextNotBlank(); line != null; line = lines.nextNotBlank()) {
            long firstLine = lines.number();
            try {
                List<String> cells = header.dialect().split(line, lines::next);
                if (isHeader(cells)) {
                    tellOnce(firstLine, "the header comes again; skipped it, and any more of it");
                } else if (!cells.stream().allMatch(TextFile::isBlank)) {
                    checkShape(cells, lines.number() > firstLine);
                    if (!cells.stream().skip(namedWidth).allMatch(TextFile::isBlank)) {
                        tellOnce(
                                firstLine,
                                "left out a cell that has no name in the header; if it belongs to the text, put the text in double quotes");
                    }
                    return sentenceOf(cells);
                }
            } catch (BadSentence e) {
                // A stray quotation mark may have swallowed good rows, so a row of several lines cannot be skipped.
                throw lines.number() == firstLine
                        ? lines.bad(String.valueOf(e.getMessage()))
                        : new Failure(lines.name() + ":" + firstLine + ": " + e.getMessage()
                                + " (the row runs on to line " + lines.number() + ")");
            }
        }
        return null;
    }

    @Override
    public String adviceOn(List<String> missing) {
        boolean maybeWordPerLine = format == Format.TSV && columns.isEmpty();
        return FieldAdvice.on(missing, header.names().subList(0, namedWidth), settings)
                + (maybeWordPerLine ? "; for a word a line with no header, add --format conll --tag-column N" : "");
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

    private void tellOnce(long line, String notice) {
        if (told.add(notice)) {
            notices.accept(lines.name() + ":" + line + ": " + notice);
        }
    }

    private void findColumn(String field) {
        String name = settings.nameOf(field);
        List<Integer> places = header.columnsNamed(name);
        if (places.size() > 1 && settings.minds(field)) {
            throw new UsageError(lines.name() + ":" + header.line() + ": columns " + (places.get(0) + 1) + " and "
                    + (places.get(1) + 1) + " both name the field " + field + "; rename one");
        }
        Field<?> known = Field.named(field).orElse(null);
        Field.Type type = known == null ? Field.Type.NUMBER : known.type();
        if (name != null
                && places.size() == 1
                && (settings.minds(field) || (!type.isList() && known != null && known.isAlwaysTaken()))) {
            columns.add(new Column(field, type, name, places.get(0), known != null && keepsBlank(known)));
            if (type == Field.Type.TEXT
                    && field.equals(Field.TARGET.name())
                    && header.dialect().padded()
                    && hasOptionalTarget()) {
                tellOnce(
                        header.line(),
                        "the header has a space after its separators, so the spaces that begin a cell are left out; a target that must begin with one belongs in double quotes");
            }
        }
    }

    /** Without its target, a sentence would be learned as plain text. A sentence may well have no labels. */
    private boolean keepsBlank(Field<?> field) {
        return field.equals(Field.LABELS)
                || (!settings.wanted().halves()
                        && (field.equals(Field.TEXT) || (field.equals(Field.TARGET) && hasOptionalTarget())));
    }

    private boolean hasOptionalTarget() {
        return !settings.wanted().needs().isEmpty()
                && settings.minds(Field.TARGET.name())
                && !settings.needs(Field.TARGET);
    }

    private void checkShape(List<String> cells, boolean spansLines) {
        // Many TSV files quote nothing. Two stray quotation marks there would silently join rows.
        if (spansLines && format == Format.TSV && cells.stream().anyMatch(cell -> cell.contains("\t"))) {
            throw malformed("a quoted cell holds both tabs and line breaks; add --no-quotes if the file quotes"
                    + " nothing, or --format csv if the cell is meant so");
        }
        boolean tooMany = cells.stream().skip(header.names().size()).anyMatch(cell -> !TextFile.isBlank(cell));
        if (tooMany || cells.size() < namedWidth) {
            throw malformed("the row has " + Wording.count(cells.size(), "cell") + ", but the header has " + namedWidth
                    + (tooMany ? "; put a cell that holds the separator in double quotes" : ""));
        }
    }

    private Sentence sentenceOf(List<String> cells) {
        ObjectNode record = JsonNodeFactory.instance.objectNode();
        for (Column column : columns) {
            String cell = cells.get(column.place());
            if (TextFile.isBlank(cell) && !column.keepsBlank()) {
                continue;
            }
            if (column.type().isList()) {
                record.set(column.name(), listOf(column, TextFile.strip(cell)));
            } else {
                record.put(column.name(), column.type() == Field.Type.TEXT ? cell : TextFile.strip(cell));
            }
        }
        return fields.read(record);
    }

    /** A list as JSON or Python writes it, or else items between spaces. */
    private static JsonNode listOf(Column column, String cell) {
        Matcher tuple = TUPLE.matcher(cell);
        boolean isTuple = cell.contains(",") && tuple.matches();
        if (!isTuple && !(cell.endsWith("]") && LIST_START.matcher(cell).lookingAt())) {
            ArrayNode items = JsonNodeFactory.instance.arrayNode();
            TextFile.splitAtSpaces(cell).forEach(items::add);
            return items;
        }
        try {
            return LISTS.readTree(isTuple ? "[" + tuple.group(1) + "]" : cell);
        } catch (JsonProcessingException e) {
            throw malformed(Wording.quote(column.name()) + " holds " + Wording.quote(cell)
                    + "; write a list as [\"a\", \"b\"], or as items between spaces");
        }
    }

    private static BadSentence malformed(String cause) {
        return new BadSentence(Reason.UNDECODABLE, cause);
    }
}
