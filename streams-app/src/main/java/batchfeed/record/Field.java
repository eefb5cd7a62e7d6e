package batchfeed.record;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The table of a sentence's fields, in the order of schemas/Sentence.avsc. It drives the Avro and JSON forms, tables and
 * transforms, so a new field is a line here and a line there.
 *
 * @param <T> the Java type of its {@link Type}
 */
@SuppressWarnings("UnusedTypeParameter") // It types the values that a Sentence takes and gives for this field.
public final class Field<T> {
    public enum Type {
        /** A string that is looked up, never tokenized. */
        NAME,
        TEXT,
        NAMES,
        WORDS,
        TEXTS,
        INTEGERS,
        SEGMENTS,
        NUMBER,
        /** Numbers by name. In JSON and in tables, each stands beside the other fields. */
        NUMBERS,
        FLAG,
        /** The JSON text of a list, in the form that {@link ConversationJson} gives it. So is the next. */
        MESSAGES,
        TOOLS;

        public boolean isJson() {
            return this == MESSAGES || this == TOOLS;
        }

        public boolean isList() {
            return this == NAMES || this == WORDS || this == INTEGERS || this == SEGMENTS;
        }

        /** Whether it holds language, which transforms edit and tokenizers read. */
        public boolean isLanguage() {
            return this == TEXT || this == TEXTS || this == WORDS || this == SEGMENTS || this == MESSAGES;
        }
    }

    private static final List<Field<?>> TABLE = new ArrayList<>();

    public static final Field<String> ID = add("id", Type.NAME, 1);
    public static final Field<String> SOURCE = add("source", Type.NAME, 1);
    public static final Field<String> TEXT =
            add("text", Type.TEXT, 1, "sentence", "prompt", "question", "premise", "instruction", "article", "content");
    public static final Field<String> TEXT_PAIR =
            add("text_pair", Type.TEXT, 1, "sentence2", "question2", "hypothesis");
    public static final Field<List<String>> WORDS = add("words", Type.WORDS, 1, "token", "word");
    public static final Field<String> LABEL = add("label", Type.NAME, 1, "category", "class", "intent", "sentiment");
    public static final Field<List<String>> TAGS = add("tags", Type.NAMES, 1, "tag");
    public static final Field<List<Integer>> HEADS = add("heads", Type.INTEGERS, 1);
    public static final Field<List<String>> RELATIONS = add("relations", Type.NAMES, 1);
    public static final Field<String> TARGET =
            add("target", Type.TEXT, 1, "completion", "answer", "response", "output", "summary");
    public static final Field<String> ALIGNMENT = add("alignment", Type.NAME, 1);
    public static final Field<List<Sentence.Segment>> SEGMENTS = add("segments", Type.SEGMENTS, 1);
    public static final Field<Boolean> TEMPLATE_APPLIED = add("template_applied", Type.FLAG, 2);
    public static final Field<Map<String, Double>> COLUMNS = add("columns", Type.NUMBERS, 2);
    public static final Field<List<String>> LABELS = add("labels", Type.NAMES, 2, "label", "intent", "categor", "tag");
    public static final Field<Double> SCORE = add("score", Type.NUMBER, 2, "score", "label", "rating", "similarity");
    public static final Field<String> MESSAGES = add("messages", Type.MESSAGES, 3, "conversation", "dialog", "chat");
    public static final Field<String> TOOLS = add("tools", Type.TOOLS, 3, "function");
    public static final Field<String> CHOSEN = add("chosen", Type.TEXT, 3, "prefer", "accept", "win", "good", "better");
    public static final Field<String> REJECTED = add("rejected", Type.TEXT, 3, "reject", "los", "bad", "worse");
    public static final Field<List<String>> NEGATIVES = add("negatives", Type.TEXTS, 3, "neg");
    public static final Field<String> TARGET_MESSAGES = add("target_messages", Type.MESSAGES, 3);
    public static final Field<String> CHOSEN_MESSAGES = add("chosen_messages", Type.MESSAGES, 3);
    public static final Field<String> REJECTED_MESSAGES = add("rejected_messages", Type.MESSAGES, 3);

    public static final List<Field<?>> ALL = List.copyOf(TABLE);

    private static final Map<Field<?>, Field<?>> AS_MESSAGES =
            Map.of(TEXT, MESSAGES, TARGET, TARGET_MESSAGES, CHOSEN, CHOSEN_MESSAGES, REJECTED, REJECTED_MESSAGES);

    private final int place;
    private final String name;
    private final Type type;
    private final int since;
    private final List<String> usualNames;

    private Field(int place, String name, Type type, int since, List<String> usualNames) {
        this.place = place;
        this.name = name;
        this.type = type;
        this.since = since;
        this.usualNames = usualNames;
    }

    private static <T> Field<T> add(String name, Type type, int since, String... usualNames) {
        Field<T> field = new Field<>(TABLE.size(), name, type, since, List.of(usualNames));
        TABLE.add(field);
        return field;
    }

    public static Optional<Field<?>> named(String name) {
        return ALL.stream().filter(field -> field.name.equals(name)).findFirst();
    }

    int place() {
        return place;
    }

    public String name() {
        return name;
    }

    public Type type() {
        return type;
    }

    /** The first version of the {@link Schemas} that has it. */
    public int since() {
        return since;
    }

    /**
     * Whether it is taken from a file or record even for a task that ignores it. No later field is, so that a file with
     * a column of its name gives what it always gave.
     */
    public boolean isAlwaysTaken() {
        return since == 1;
    }

    /** Where a prompt or an answer goes that comes as a list of messages. Any other field gives itself. */
    @SuppressWarnings("unchecked") // Only fields of strings are in the map.
    public Field<T> asMessages() {
        return (Field<T>) AS_MESSAGES.getOrDefault(this, this);
    }

    /** Parts of the names that corpora give it, for advice. */
    public List<String> usualNames() {
        return usualNames;
    }

    @Override
    public String toString() {
        return name;
    }
}
