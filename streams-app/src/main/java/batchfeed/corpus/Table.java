package batchfeed.corpus;

import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.ConversationJson;
import batchfeed.record.Field;
import batchfeed.record.JoinedField;
import batchfeed.text.BadLine;
import batchfeed.text.LineReader;
import batchfeed.text.Rows;
import batchfeed.text.TextFile;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** CSV and TSV: finds the columns of the fields, and gives each sentence's cells as a record. */
final class Table implements Rows {
    private static final int LONE_WORDS_NOTED = 20;

    /** @param keepsBlank whether a blank cell is a value, rather than none */
    record Column(String field, Field.Type type, String name, int place, boolean keepsBlank) {}

    private final String file;
    private final Format format;
    private final ReadSettings settings;
    private final TableHeader header;
    private final TableRows rows;
    private final List<Column> columns = new ArrayList<>();
    private final @Nullable WordRows wordRows;
    private List<String> cells = List.of();
    private boolean mayHoldOnlyWords = true;
    private long count;

    Table(LineReader lines, Format format, ReadSettings settings, Consumer<String> notices) {
        this.file = lines.name();
        this.format = format;
        this.settings = settings;
        this.header = TableHeader.of(lines, format, settings, notices);
        this.rows = new TableRows(lines, format, header, notices);
        boolean isEmpty = header.named().isEmpty() && lines.firstAhead().isEmpty();
        if (!isEmpty) {
            settings.names().forEach(this::findColumns);
            List<String> present = columns.stream().map(Column::field).toList();
            requireFields(present, header.isGiven() || header.line() == lines.number());
            settings.noteHalves(file, present, notices);
        }
        String sentenceColumn = isEmpty ? null : settings.columns().sentenceColumn();
        wordRows = sentenceColumn == null ? null : new WordRows(rows, columns, placeOfSentence(sentenceColumn));
    }

    /** Whether the header shows that the file serves the task. A column "prompt" may or may not hold messages. */
    boolean isJudgedByHeader() {
        return columns.stream()
                .noneMatch(column -> column.type().isJson() && ConversationJson.OTHER_KEYS.contains(column.name()));
    }

    @Override
    public @Nullable ObjectNode next() {
        if (wordRows != null) {
            return wordRows.next();
        }
        List<String> next = rows.next();
        if (mayHoldOnlyWords && count > 1 && (next == null || count == LONE_WORDS_NOTED)) {
            rows.tellOnce(
                    header.line(),
                    "each row is read as a sentence of one word; if the rows belong together, add " + sentenceOption());
        }
        if (next == null) {
            return null;
        }
        cells = next;
        count++;
        try {
            ObjectNode record = recordOf(cells);
            mayHoldOnlyWords = mayHoldOnlyWords && columns.stream().anyMatch(column -> isLoneWord(column, record));
            return record;
        } catch (BadSentence e) {
            throw bad(e.getMessage());
        }
    }

    @Override
    public BadLine bad(String cause) {
        return new BadLine(wordRows == null ? rows.place() : wordRows.place(), cause);
    }

    @Override
    public List<String> columns() {
        return header.named();
    }

    @Override
    public List<String> otherTextColumns() {
        return IntStream.range(0, Math.min(cells.size(), header.named().size()))
                .filter(place -> columns.stream().noneMatch(column -> column.place() == place))
                .filter(place -> !header.names().get(place).isEmpty() && FieldAdvice.isText(cells.get(place)))
                .mapToObj(header.names()::get)
                .toList();
    }

    private void requireFields(List<String> present, boolean isFound) {
        Set<String> missing = new LinkedHashSet<>(settings.missingFrom(present));
        settings.mappedFields().stream()
                .filter(field -> !present.contains(field) && !settings.isHalf(present))
                .forEach(missing::add);
        if (missing.isEmpty() && isFound) {
            return;
        }
        List<String> lacking = missing.isEmpty() ? settings.bodyFields().subList(0, 1) : List.copyOf(missing);
        List<String> parts = lacking.stream()
                .flatMap(field -> settings.sourcesOf(field).stream())
                .filter(name -> JoinedField.of(name) != null)
                .flatMap(name -> JoinedField.namesIn(name).stream())
                .filter(part -> header.columnsNamed(part).isEmpty())
                .toList();
        throw new UsageError(where() + " has no column "
                + (parts.isEmpty()
                        ? "for " + String.join(" or ", lacking) + "; " + adviceOn(lacking)
                        : FieldAdvice.some(parts) + " to join; it has " + FieldAdvice.some(header.named())));
    }

    private String adviceOn(List<String> missing) {
        String advice = FieldAdvice.on(missing, header.named(), settings);
        if (settings.columns().sentenceColumn() == null
                && !(header.columnsNamed("word").isEmpty()
                        && header.columnsNamed("token").isEmpty())) {
            return advice
                    + (missing.contains("words") ? " " : "; for a word in each row, add only ")
                    + sentenceOption();
        }
        if (header.isGiven() || !columns.isEmpty() || !advice.contains("=NAME")) {
            return advice;
        }
        return advice + "; if that line is no header, name the columns, as in --columns text,label"
                + (format == Format.TSV ? ", or for a word a line add --format conll --tag-column N" : "");
    }

    private String sentenceOption() {
        return "--sentence-column "
                + header.named().stream()
                        .filter(name -> name.matches("(?i)sent[\\w #.-]{0,20}"))
                        .map(name -> name.matches("\\w+") ? name : "'" + name + "'")
                        .findFirst()
                        .orElse("NAME");
    }

    private int placeOfSentence(String name) {
        List<Integer> places = header.columnsNamed(name);
        if (places.size() != 1) {
            throw new UsageError(where() + " must have one column " + Wording.quote(name)
                    + " for --sentence-column, and it has " + FieldAdvice.some(header.named()));
        }
        return places.get(0);
    }

    private String where() {
        return header.isGiven() ? file + ": --columns" : file + ":" + header.line() + ": the header";
    }

    private void findColumns(String field) {
        Field<?> known = Field.named(field).orElse(null);
        Field.Type type =
                known == null || settings.wanted().columns().contains(field) ? Field.Type.NUMBER : known.type();
        // With a word in each row, an id is mostly the word's.
        boolean isFree = !type.isList() && known != null && known.isAlwaysTaken();
        boolean isWordRows = settings.columns().sentenceColumn() != null;
        if (!(settings.minds(field) || isFree) || (isWordRows && isFree && !isNeededOrMapped(field))) {
            return;
        }
        for (String name : header.sourcesOf(field, settings)) {
            List<Integer> places = header.columnsNamed(name);
            if (places.size() == 1) {
                columns.add(new Column(field, type, name, places.get(0), known != null && keepsBlank(known)));
            } else if (settings.minds(field)) {
                throw new UsageError(file + ":" + header.line() + ": columns " + (places.get(0) + 1) + " and "
                        + (places.get(1) + 1) + " both name the field " + field + "; rename one");
            }
            if (field.equals(Field.TARGET.name()) && header.dialect().padded() && hasOptionalTarget()) {
                rows.tellOnce(
                        header.line(),
                        "the header has a space after its separators, so the spaces that begin a cell are left out; a target that must begin with one belongs in double quotes");
            }
        }
    }

    private boolean isNeededOrMapped(String field) {
        return settings.fields().containsKey(field)
                || settings.wanted().needs().stream().anyMatch(choices -> choices.contains(field));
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

    private ObjectNode recordOf(List<String> row) {
        ObjectNode record = JsonNodeFactory.instance.objectNode();
        for (Column column : columns) {
            String cell = row.get(column.place());
            if (TextFile.isBlank(cell) && !column.keepsBlank()) {
                record.putIfAbsent(column.name(), record.nullNode());
            } else if (column.type().isList()) {
                record.set(column.name(), ListCell.read(column.name(), TextFile.strip(cell)));
            } else if (!record.hasNonNull(column.name())) {
                record.put(column.name(), column.type() == Field.Type.TEXT ? cell : TextFile.strip(cell));
            }
        }
        return record;
    }

    private static boolean isLoneWord(Column column, ObjectNode record) {
        return column.type() == Field.Type.WORDS && record.path(column.name()).size() == 1;
    }
}
