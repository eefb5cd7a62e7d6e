package batchfeed.record;

import batchfeed.primitive.Api;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One example as a producer posts it: a value, or none, for each {@link Field}. */
@Api
public final class Sentence {
    /** The fields' names in Avro and JSON, in the schema's order. */
    public static final List<String> FIELDS =
            Field.ALL.stream().map(Field::name).toList();

    /** A part of a conversation; the model learns it if {@code train}. */
    public record Segment(String text, boolean train) {}

    private static final List<Field<String>> ANSWERS = List.of(Field.TARGET, Field.CHOSEN, Field.REJECTED);

    private final @Nullable Object[] values;

    /** A sentence with only the fields of the first release. */
    public Sentence(
            @Nullable String id,
            @Nullable String source,
            @Nullable String text,
            @Nullable String textPair,
            @Nullable List<String> words,
            @Nullable String label,
            @Nullable List<String> tags,
            @Nullable List<Integer> heads,
            @Nullable List<String> relations,
            @Nullable String target,
            @Nullable String alignment,
            @Nullable List<Segment> segments) {
        this(Arrays.copyOf(
                new Object[] {
                    id, source, text, textPair, words, label, tags, heads, relations, target, alignment, segments
                },
                FIELDS.size()));
    }

    Sentence(@Nullable Object[] values) {
        this.values = values;
    }

    public static Builder builder() {
        return new Builder(new Object[FIELDS.size()]);
    }

    public Builder toBuilder() {
        return new Builder(values.clone());
    }

    @SuppressWarnings("unchecked") // Only a field's own type is ever put in its place.
    public <T> @Nullable T get(Field<T> field) {
        return (T) values[field.place()];
    }

    /** The fields' values, in the order of {@link #FIELDS}. */
    public List<@Nullable Object> values() {
        return Arrays.asList(values.clone());
    }

    /** The number under this name in its columns, or else in a field of that name. */
    public @Nullable Double number(String name) {
        Map<String, Double> columns = get(Field.COLUMNS);
        Double number = columns == null ? null : columns.get(name);
        return number == null && valueNamed(name) instanceof Double own ? own : number;
    }

    /** Whether it has the field or the column of this name. */
    public boolean has(String name) {
        return valueNamed(name) != null || number(name) != null;
    }

    /** The pieces of language in a field: its text, or each of its words, segments or messages. */
    @SuppressWarnings("unchecked") // As the field's type says.
    public List<String> texts(Field<?> field) {
        Object value = get(field);
        if (value == null || !field.type().isLanguage()) {
            return List.of();
        }
        if (field.type() == Field.Type.MESSAGES) {
            return Conversation.texts(this, field, role -> true);
        }
        return value instanceof String text
                ? List.of(text)
                : field.type() != Field.Type.SEGMENTS
                        ? (List<String>) value
                        : ((List<Segment>) value).stream().map(Segment::text).toList();
    }

    /** With every piece of language changed, and nothing else. */
    public Sentence withTexts(UnaryOperator<String> change) {
        @Nullable Object[] changed = values.clone();
        for (Field<?> field : Field.ALL) {
            if (field.type().isLanguage() && !field.type().isJson()) {
                changed[field.place()] = changed(get(field), change);
            }
        }
        return Conversation.withTexts(new Sentence(changed), role -> true, change);
    }

    /** With the later one's fields and columns in place of its own. */
    public Sentence mergedWith(Sentence later) {
        @Nullable Object[] merged = values.clone();
        Arrays.setAll(merged, place -> later.values[place] == null ? values[place] : later.values[place]);
        for (Field<String> answer : ANSWERS) { // One replaces the other, whether it is a text or messages.
            if (later.get(answer) != null || later.get(answer.asMessages()) != null) {
                merged[answer.place()] = later.get(answer);
                merged[answer.asMessages().place()] = later.get(answer.asMessages());
            }
        }
        Map<String, Double> own = get(Field.COLUMNS);
        Map<String, Double> others = later.get(Field.COLUMNS);
        if (own != null && others != null) {
            Map<String, Double> both = new TreeMap<>(own);
            both.putAll(others);
            merged[Field.COLUMNS.place()] = both;
        }
        return new Sentence(merged);
    }

    /** With only the fields that pass. */
    public Sentence only(Predicate<Field<?>> kept) {
        @Nullable Object[] some = new Object[values.length];
        Arrays.setAll(some, place -> kept.test(Field.ALL.get(place)) ? values[place] : null);
        return new Sentence(some);
    }

    public @Nullable String id() {
        return get(Field.ID);
    }

    public @Nullable String source() {
        return get(Field.SOURCE);
    }

    public @Nullable String text() {
        return get(Field.TEXT);
    }

    public @Nullable String textPair() {
        return get(Field.TEXT_PAIR);
    }

    public @Nullable List<String> words() {
        return get(Field.WORDS);
    }

    public @Nullable String label() {
        return get(Field.LABEL);
    }

    public @Nullable List<String> tags() {
        return get(Field.TAGS);
    }

    public @Nullable List<Integer> heads() {
        return get(Field.HEADS);
    }

    public @Nullable List<String> relations() {
        return get(Field.RELATIONS);
    }

    public @Nullable String target() {
        return get(Field.TARGET);
    }

    public @Nullable String alignment() {
        return get(Field.ALIGNMENT);
    }

    public @Nullable List<Segment> segments() {
        return get(Field.SEGMENTS);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Sentence sentence && Arrays.equals(values, sentence.values);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(values);
    }

    @Override
    public String toString() {
        return Field.ALL.stream()
                .filter(field -> get(field) != null)
                .map(field -> field + "=" + get(field))
                .collect(Collectors.joining(", ", "Sentence[", "]"));
    }

    private @Nullable Object valueNamed(String name) {
        int place = FIELDS.indexOf(name);
        return place < 0 ? null : values[place];
    }

    private static @Nullable Object changed(@Nullable Object value, UnaryOperator<String> change) {
        if (value instanceof List<?> items) {
            return items.stream().map(item -> changed(item, change)).toList();
        }
        if (value instanceof Segment segment) {
            return new Segment(change.apply(segment.text()), segment.train());
        }
        return value instanceof String text ? change.apply(text) : value;
    }

    public static final class Builder {
        private final @Nullable Object[] values;

        private Builder(@Nullable Object[] values) {
            this.values = values;
        }

        public <T> Builder set(Field<T> field, @Nullable T value) {
            values[field.place()] = value;
            return this;
        }

        public Builder id(@Nullable String value) {
            return set(Field.ID, value);
        }

        public Builder source(@Nullable String value) {
            return set(Field.SOURCE, value);
        }

        public Builder text(@Nullable String value) {
            return set(Field.TEXT, value);
        }

        public Builder textPair(@Nullable String value) {
            return set(Field.TEXT_PAIR, value);
        }

        public Builder words(@Nullable List<String> value) {
            return set(Field.WORDS, value);
        }

        public Builder label(@Nullable String value) {
            return set(Field.LABEL, value);
        }

        public Builder tags(@Nullable List<String> value) {
            return set(Field.TAGS, value);
        }

        public Builder heads(@Nullable List<Integer> value) {
            return set(Field.HEADS, value);
        }

        public Builder relations(@Nullable List<String> value) {
            return set(Field.RELATIONS, value);
        }

        public Builder target(@Nullable String value) {
            return set(Field.TARGET, value);
        }

        public Builder alignment(@Nullable String value) {
            return set(Field.ALIGNMENT, value);
        }

        public Builder segments(@Nullable List<Segment> value) {
            return set(Field.SEGMENTS, value);
        }

        public Sentence build() {
            return new Sentence(values.clone());
        }
    }
}
