package batchfeed.corpus;

import batchfeed.record.BadSentence;
import batchfeed.record.ConversationJson;
import batchfeed.record.Field;
import batchfeed.record.JoinedField;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import batchfeed.text.BadLine;
import batchfeed.text.Rows;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes sentences of records that name their values: JSON, Parquet and tables. */
final class RowReader implements SentenceReader {
    private static final int ROWS_STUDIED = 100;
    private static final int KEYS_REMEMBERED = 100;
    private static final String ALL_IN_ONE = "; if all the records are inside one object, write them as an array or"
            + " as JSON Lines, as pandas does with to_json(orient=\"records\")";

    /** The feed's own name for a field, which serves where the user has given none. */
    private record Fallback(
            String field, String name, @Nullable JoinedField joined) {}

    private final CorpusFile file;
    private final String fileName;
    private final Rows rows;
    private final ReadSettings settings;
    private final SentenceJson fields;
    private final List<Fallback> fallbacks = new ArrayList<>();
    private final Consumer<String> notices;
    private final Set<String> keysSeen = new LinkedHashSet<>();
    private final Set<String> textsSeen = new HashSet<>();
    private final Set<String> patternsUsed = new HashSet<>();
    private final Set<String> unseenParts = new LinkedHashSet<>();
    private long count;
    private boolean mayHoldAllRecords;

    RowReader(CorpusFile file, String fileName, Rows rows, ReadSettings settings, Consumer<String> notices) {
        this.file = file;
        this.fileName = fileName;
        this.rows = rows;
        this.settings = settings;
        this.fields = settings.json();
        this.notices = notices;
        settings.fallbacks().forEach((field, name) -> fallbacks.add(new Fallback(field, name, JoinedField.of(name))));
        settings.fields().values().forEach(this::awaitParts);
    }

    @Override
    public @Nullable Sentence next() {
        ObjectNode row = nextRow();
        if (row == null) {
            return null;
        }
        List<String> texts = new ArrayList<>();
        if (++count <= ROWS_STUDIED || keysSeen.isEmpty()) {
            study("", row, texts);
            texts.addAll(rows.otherTextColumns());
            mayHoldAllRecords = count == 1 && row.valueStream().anyMatch(JsonNode::isContainerNode);
        }
        try {
            fallbacks.forEach(fallback -> apply(fallback, row));
            if (!unseenParts.isEmpty()) {
                unseenParts.removeIf(
                        part -> !JoinedField.valueOf(part, row).isMissingNode() || row.has("{" + part + "}"));
            }
            Sentence sentence = fields.read(row);
            if (!texts.isEmpty()) {
                noteUnread(texts, sentence);
            }
            return sentence;
        } catch (BadSentence e) {
            throw bad(e.getMessage() + nestingHint());
        }
    }

    @Override
    public BadLine bad(String cause) {
        return rows.bad(cause);
    }

    @Override
    public String adviceOn(List<String> missing) {
        return FieldAdvice.on(missing, rows.columns().isEmpty() ? keysSeen : rows.columns(), settings) + nestingHint();
    }

    /** The names in joined fields that no record has had so far. */
    Set<String> unseenParts() {
        return unseenParts;
    }

    private @Nullable ObjectNode nextRow() {
        try {
            return rows.next();
        } catch (BadLine e) {
            if (count == 0
                    && file.format() == Format.JSON
                    && String.valueOf(e.getMessage()).contains("the limit")) {
                throw e.and(ALL_IN_ONE);
            }
            throw e;
        }
    }

    private String nestingHint() {
        return mayHoldAllRecords && file.format() == Format.JSON ? ALL_IN_ONE : "";
    }

    private void awaitParts(String pattern) {
        JoinedField joined = patternsUsed.add(pattern) ? JoinedField.of(pattern) : null;
        if (joined != null) {
            unseenParts.addAll(joined.names());
        }
    }

    /** A plain name gives way to the field's own, so that a file in the schema's names serves any feed. */
    private void apply(Fallback fallback, ObjectNode row) {
        JoinedField joined = fallback.joined();
        if (joined != null) {
            JsonNode text = joined.in(row);
            if (text != null) {
                awaitParts(fallback.name());
                row.set(fallback.field(), text);
            }
        } else if (!row.has(fallback.field())) {
            JsonNode value = JoinedField.valueOf(fallback.name(), row);
            if (!value.isMissingNode()) {
                row.set(fallback.field(), value);
                if (Sentence.FIELDS.contains(fallback.name())) {
                    row.remove(fallback.name());
                }
            }
        }
    }

    private void study(String prefix, JsonNode object, List<String> texts) {
        for (Map.Entry<String, JsonNode> entry : object.properties()) {
            JsonNode value = entry.getValue();
            if (value.isObject()) {
                study(prefix + entry.getKey() + ".", value, texts);
            } else if (keysSeen.size() < KEYS_REMEMBERED && !value.isNull()) {
                keysSeen.add(prefix + entry.getKey());
                if (value.isTextual() && FieldAdvice.isText(value.asText())) {
                    texts.add(prefix + entry.getKey());
                }
            }
        }
    }

    private void noteUnread(List<String> texts, Sentence sentence) {
        if (sentence.get(Field.MESSAGES) != null) {
            texts.removeAll(ConversationJson.OTHER_KEYS);
        }
        texts.removeIf(name -> !textsSeen.add(name) || settings.takes(name));
        if (!texts.isEmpty() && settings.wanted().isWholeFeed()) {
            notices.accept(fileName + ": nothing reads the text in " + FieldAdvice.some(texts)
                    + "; if it should be read, name it with --field");
        }
    }
}
