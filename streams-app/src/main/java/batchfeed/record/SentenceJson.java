package batchfeed.record;

import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Wording;
import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/** A sentence's JSON form: an object with a key for each field that is present. Safe on many threads. */
public final class SentenceJson {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** @param nested where a name with dots leads, if the object has no such key */
    record Key(
            String name,
            @Nullable JsonPointer nested,
            @Nullable JoinedField joined,
            boolean matters) {
        static Key of(String name, boolean matters) {
            return new Key(
                    name,
                    name.contains(".") ? JsonPointer.compile("/" + name.replace('.', '/')) : null,
                    JoinedField.of(name),
                    matters);
        }

        @Nullable
        JsonNode in(JsonNode object) {
            JsonNode value = object.get(name);
            if (value == null && joined != null) {
                value = joined.in(object);
            } else if (value == null && nested != null) {
                value = object.at(nested);
            }
            return value == null || isAbsent(value) ? null : value;
        }
    }

    private final @Nullable Key[] keys = new Key[Field.ALL.size()];
    private final Map<String, Key> columns = new TreeMap<>();
    private final @Nullable ConversationJson conversations;
    private final @Nullable SideJson sides;

    /** For a task that takes no other names. */
    public SentenceJson(
            Function<String, @Nullable String> nameOf, Predicate<String> matters, List<String> columnNames) {
        this(nameOf, matters, columnNames, null);
    }

    /**
     * @param nameOf the objects' own name for a field or column, or null to leave it out; dots lead into nested objects
     * @param matters whether a value of the wrong type spoils the sentence, rather than being left out
     * @param columnNames the config's {@code columns}
     */
    public SentenceJson(
            Function<String, @Nullable String> nameOf,
            Predicate<String> matters,
            List<String> columnNames,
            @Nullable SideJson sides) {
        this.sides = sides;
        for (Field<?> field : Field.ALL) {
            String name = nameOf.apply(field.name());
            if (name != null
                    && (field.isAlwaysTaken() || matters.test(field.name()))
                    && field.type() != Field.Type.NUMBERS
                    && !(field.since() > 2 && columnNames.contains(field.name()))
                    && !(sides != null && sides.reads(field))) {
                keys[field.place()] = Key.of(name, matters.test(field.name()));
            }
        }
        for (String column : columnNames) {
            columns.put(column, Key.of(requireNonNullElse(nameOf.apply(column), column), true));
        }
        Key messages = keys[Field.MESSAGES.place()];
        conversations = messages == null ? null : new ConversationJson(messages.name());
    }

    /** A field's name in a topic, given the config's names. A name that is given to one no longer feeds its namesake. */
    public static @Nullable String nameIn(Map<String, String> names, String field) {
        return names.getOrDefault(field, names.containsValue(field) ? null : field);
    }

    /** Under the schema's names. */
    public static ObjectNode write(Sentence sentence) {
        return write(sentence, Map.of());
    }

    /** Under the names that a config gives. */
    public static ObjectNode write(Sentence sentence, Map<String, String> names) {
        ObjectNode object = JSON.createObjectNode();
        for (Field<?> field : Field.ALL) {
            Object value = sentence.get(field);
            String name = value == null ? null : nameIn(names, field.name());
            if (value instanceof Map<?, ?> numbers) {
                numbers.forEach((column, number) ->
                        object.put(names.getOrDefault(column.toString(), column.toString()), (Double) number));
            } else if (name != null && field.type().isJson() && value instanceof String list) {
                object.set(name, Conversation.parse(list));
            } else if (name != null) {
                object.set(name, JSON.valueToTree(value));
            }
        }
        return object;
    }

    /** The outermost keys that {@link #read} looks at. */
    public Set<String> keys() {
        return Stream.of(
                        Arrays.stream(keys).filter(Objects::nonNull).map(Key::name),
                        columns.values().stream().map(Key::name),
                        conversations == null ? Stream.<String>of() : conversations.otherKeys().stream(),
                        sides == null ? Stream.<String>of() : sides.names(),
                        Stream.of(Field.COLUMNS.name()).limit(columns.size()))
                .flatMap(names -> names)
                .flatMap(name -> Stream.concat(Stream.of(name), JoinedField.namesIn(name).stream()))
                .map(name -> StringUtils.substringBefore(name, '.'))
                .collect(Collectors.toSet());
    }

    /**
     * Takes a sentence's fields from an object and ignores its other keys.
     *
     * @throws BadSentence if a field that matters has the wrong type
     */
    public Sentence read(JsonNode object) {
        @Nullable Object[] values = new Object[keys.length];
        for (int place = 0; place < keys.length; place++) {
            Key key = keys[place];
            JsonNode value = key == null ? null : key.in(object);
            if (key != null && value != null && !Field.ALL.get(place).type().isJson()) {
                try {
                    values[place] = value(Field.ALL.get(place).type(), key.name(), value);
                } catch (BadSentence wrongType) {
                    if (key.matters()) {
                        throw wrongType;
                    }
                }
            }
        }
        values[Field.COLUMNS.place()] = columns.isEmpty() ? null : columns(object);
        if (sides != null) {
            sides.read(object, values);
        }
        Sentence sentence = new Sentence(values);
        return conversations == null
                ? sentence
                : conversations.addTo(sentence, object, find(Field.MESSAGES, object), find(Field.TOOLS, object));
    }

    private @Nullable JsonNode find(Field<?> field, JsonNode object) {
        Key key = keys[field.place()];
        return key == null ? null : key.in(object);
    }

    private @Nullable Map<String, Double> columns(JsonNode object) {
        Map<String, Double> numbers = new TreeMap<>();
        columns.forEach((column, key) -> {
            JsonNode value = key.in(object);
            value = value == null ? key.in(object.path(Field.COLUMNS.name())) : value;
            if (value != null) {
                numbers.put(column, number(key.name(), value));
            }
        });
        return numbers.isEmpty() ? null : numbers;
    }

    /** Pandas has NaN for a missing value. */
    static boolean isAbsent(JsonNode value) {
        return value.isMissingNode()
                || value.isNull()
                || ((value.isDouble() || value.isFloat()) && Double.isNaN(value.doubleValue()));
    }

    private static Object value(Field.Type type, String name, JsonNode value) {
        return switch (type) {
            case NAME, TEXT -> string(name, value);
            case NAMES, WORDS, TEXTS -> strings(name, value);
            case INTEGERS -> list(name, value, SentenceJson::head);
            case SEGMENTS -> list(name, value, SentenceJson::segment);
            case NUMBER -> number(name, value);
            case FLAG -> flag(name, value);
            case NUMBERS, MESSAGES, TOOLS -> throw new IllegalArgumentException(type + " are read from several keys");
        };
    }

    private static Double number(String name, JsonNode value) {
        try {
            return value.isNumber()
                    ? value.doubleValue()
                    : value.isBoolean()
                            ? value.asDouble()
                            : new BigDecimal(
                                            Wording.shorten(value.asText(), 400).strip())
                                    .doubleValue();
        } catch (NumberFormatException e) {
            throw undecodable(Wording.quote(name) + " holds " + Wording.quote(value.toString())
                    + " in place of a number such as 0.5");
        }
    }

    private static Boolean flag(String name, JsonNode value) {
        if (!Strings.CI.equalsAny(value.asText(), "true", "false")) {
            throw undecodable(
                    Wording.quote(name) + " holds " + Wording.quote(value.toString()) + " in place of true or false");
        }
        return Boolean.valueOf(value.asText());
    }

    private static List<String> strings(String name, JsonNode array) {
        return array instanceof JsonTree.Strings checked ? checked.items : list(name, array, SentenceJson::string);
    }

    private static <T> List<T> list(String name, JsonNode array, BiFunction<String, JsonNode, T> reader) {
        if (!array.isArray()) {
            throw undecodable(Wording.quote(name) + " must be a list");
        }
        List<T> items = new ArrayList<>(array.size());
        array.forEach(item -> items.add(reader.apply(name, item)));
        return items;
    }

    static String string(String name, JsonNode value) {
        if (value.isContainerNode() || value.isBinary() || isAbsent(value)) {
            throw undecodable(Wording.quote(name) + " holds " + Wording.quote(value.toString()) + " in place of text");
        }
        String text = value.asText();
        if (!Utf8List.isUnicode(text)) {
            throw undecodable(Wording.quote(name) + " holds half of a surrogate pair, which is not Unicode text");
        }
        return text;
    }

    private static Integer head(String name, JsonNode value) {
        if (value.isInt() || (value.isLong() && value.canConvertToInt())) {
            return value.intValue();
        }
        try {
            return Integer.valueOf(value.asText());
        } catch (NumberFormatException e) {
            throw undecodable(
                    Wording.quote(name) + " holds " + Wording.quote(value.toString()) + " in place of a whole number");
        }
    }

    private static Sentence.Segment segment(String name, JsonNode value) {
        if (!value.hasNonNull("text") || !value.path("train").isBoolean()) {
            throw undecodable("each of " + Wording.quote(name) + " must be like {\"text\": \"...\", \"train\": true}");
        }
        return new Sentence.Segment(
                string(name, value.get("text")), value.get("train").booleanValue());
    }

    private static BadSentence undecodable(String message) {
        return new BadSentence(Reason.UNDECODABLE, message);
    }
}
