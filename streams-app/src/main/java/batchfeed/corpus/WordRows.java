package batchfeed.corpus;

import batchfeed.error.Wording;
import batchfeed.record.Limits;
import batchfeed.text.BadLine;
import batchfeed.text.TextFile;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers the rows of a table that has a word in each into a record for each sentence. A bad row spoils its sentence. */
final class WordRows {
    private final TableRows rows;
    private final List<Table.Column> columns;
    private final int sentenceColumn;
    // The first row of the next sentence, once it has been read.
    private @Nullable List<String> pending;
    private String sentence = "";
    private String place = "";
    private boolean spoiled;
    private boolean afterUnreadable;

    WordRows(TableRows rows, List<Table.Column> columns, int sentenceColumn) {
        this.rows = rows;
        this.columns = columns;
        this.sentenceColumn = sentenceColumn;
    }

    @Nullable
    ObjectNode next() {
        ObjectNode record = null;
        long length = 0;
        for (List<String> cells = nextRow(); cells != null; cells = nextRow()) {
            String mark = TextFile.strip(cells.get(sentenceColumn));
            if (!mark.isEmpty() && !mark.equals(sentence)) {
                if (record != null) {
                    pending = cells;
                    break;
                }
                sentence = mark;
                // A row that could not be read may have been this sentence's first.
                spoiled = afterUnreadable;
            }
            afterUnreadable = false;
            if (spoiled) {
                continue;
            }
            if (record == null) {
                record = JsonNodeFactory.instance.objectNode();
                place = rows.place();
            }
            for (Table.Column column : columns) {
                length += add(record, column, cells.get(column.place()));
            }
            if (length > Limits.SENTENCE_BYTES) {
                throw spoil("the sentence has more than " + Wording.count(Limits.SENTENCE_BYTES, "byte")
                        + ", which is the limit; does --sentence-column name the right column?");
            }
        }
        return record == null ? null : checked(record);
    }

    /** Where the sentence last read begins. */
    String place() {
        return place;
    }

    private @Nullable List<String> nextRow() {
        try {
            List<String> cells = pending == null ? rows.next() : pending;
            pending = null;
            return cells;
        } catch (BadLine e) {
            spoiled = true;
            afterUnreadable = true;
            throw e;
        }
    }

    private int add(ObjectNode record, Table.Column column, String cell) {
        String value = TextFile.strip(cell);
        if (column.type().isList()) {
            record.withArrayProperty(column.name()).add(value.isEmpty() ? cell : value);
            return cell.length() + 1;
        }
        if (!value.isEmpty() && !record.has(column.name())) {
            record.put(column.name(), value);
        } else if (!value.isEmpty() && !record.path(column.name()).asText().equals(value)) {
            throw spoil(Wording.quote(column.name()) + " differs between the rows of one sentence, which only words,"
                    + " tags and other lists may; leave it out with --field " + column.field() + "=");
        }
        return 0;
    }

    /** A list whose cells are all empty is absent. */
    private ObjectNode checked(ObjectNode record) {
        for (Table.Column column : columns) {
            List<Boolean> empty = record.path(column.name())
                    .valueStream()
                    .map(item -> item.asText().isEmpty())
                    .toList();
            if (empty.contains(true) && empty.contains(false)) {
                throw new BadLine(
                        place,
                        "row " + (empty.indexOf(true) + 1) + " of this sentence has no " + Wording.quote(column.name())
                                + "; fill it in, and mind that pandas drops words such as NA unless keep_default_na=False");
            }
            if (empty.contains(true)) {
                record.remove(column.name());
            }
        }
        return record;
    }

    private BadLine spoil(String cause) {
        spoiled = true;
        return new BadLine(rows.place(), cause);
    }
}
