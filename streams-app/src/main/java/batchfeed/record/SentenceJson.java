package batchfeed.record;

import batchfeed.error.Wording;
import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A sentence's JSON form: an object with a key for each field that is present. Safe on many threads. */
public final class SentenceJson {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** @param nested where a name with dots leads, if the object has no such key */
    private record Field(String name, @Nullable JsonPointer nested, boolean matters) {}

    private final Map<String, Field> fields = new HashMap<>();

    /**
     * @param nameOf the objects' own name for a field, or null to leave it out; dots lead into nested objects
     * @param matters whether a value of the wrong type spoils the sentence, rather than being left out
     */
    public SentenceJson(Function<String, @Nullable String> nameOf, Predicate<String> matters) {
        for (String field : Sentence.FIELDS) {
            String name = nameOf.apply(field);
            if (name != null) {
                JsonPointer nested = name.contains(".") ? JsonPointer.compile("/" + name.replace('.', '/')) : null;
                fields.put(field, new Field(name, nested, matters.test(field)));
            }
        }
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
        List<@Nullable Object> values = sentence.values();
        ObjectNode object = JSON.createObjectNode();
        for (int i = 0; i < values.size(); i++) {
            Object value = values.get(i);
            String name = value == null ? null : nameIn(names, Sentence.FIELDS.get(i));
            if (name != null) {
                object.set(name, JSON.valueToTree(value));
            }
        }
        return object;
    }

    /**
     * Takes a sentence's fields from an object and ignores its other keys.
     *
     * @throws BadSentence if a field that matters has the wrong type
     */
    public Sentence read(JsonNode object) {
        return new Sentence(
                value(object, "id", SentenceJson::string),
                value(object, "source", SentenceJson::string),
                value(object, "text", SentenceJson::string),
                value(object, "text_pair", SentenceJson::string),
                value(object, "words", SentenceJson::strings),
                value(object, "label", SentenceJson::string),
                value(object, "tags", SentenceJson::strings),
                value(object, "heads", (name, array) -> list(name, array, SentenceJson::head)),
                value(object, "relations", SentenceJson::strings),
                value(object, "target", SentenceJson::string),
                value(object, "alignment", SentenceJson::string),
                value(object, "segments", (name, array) -> list(name, array, SentenceJson::segment)));
    }

    private <T> @Nullable T value(JsonNode object, String fieldName, BiFunction<String, JsonNode, T> reader) {
        Field field = fields.get(fieldName);
        if (field == null) {
            return null;
        }
        JsonNode value = object.get(field.name());
        if (value == null && field.nested() != null) {
            value = object.at(field.nested());
        }
        if (value == null
                || value.isMissingNode()
                || value.isNull()
                || (value.isDouble() && Double.isNaN(value.doubleValue()))) {
            return null;
        }
        try {
            return reader.apply(field.name(), value);
        } catch (BadSentence wrongType) {
            if (field.matters()) {
                throw wrongType;
            }
            return null;
        }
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

    private static String string(String name, JsonNode value) {
        if (value.isContainerNode() || value.isNull() || value.isBinary()) {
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
