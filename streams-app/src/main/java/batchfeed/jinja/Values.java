package batchfeed.jinja;

import batchfeed.error.Wording;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Python's values, as a template sees them: String, Long, Double, Boolean, List and Map, and the types here. Only a
 * namespace ever changes. An operation names the types that it knows, and refuses all others.
 */
public final class Values {
    public static final Object NONE = None.NONE;

    private enum None {
        NONE
    }

    /** An argument whose value in Python cannot be told. A template that reads it is refused. */
    public record Unknown(String why) {}

    record Undefined(String name) {}

    record Tuple(List<Object> items) {}

    /** A range, or a dict's keys, values or items. */
    record View(List<Object> items, boolean isRange) {}

    /** What the filter {@code safe} gives. Text that is added to it gets escaped as HTML. */
    record Markup(String text) {}

    interface Callable {
        Object call(Run run, Arguments arguments);
    }

    /** What {@code select} and its kind give: it has no length, is true even when empty, and can be read once. */
    static final class Generator {
        private @Nullable List<Object> items;

        Generator(List<Object> items) {
            this.items = items;
        }

        List<Object> take() {
            List<Object> taken = items;
            if (taken == null) {
                throw TemplateError.unsupported("reading a generator twice");
            }
            items = null;
            return taken;
        }
    }

    static final class Namespace {
        private final Map<String, Object> attributes = new HashMap<>();

        Object get(String name) {
            return attributes.getOrDefault(checked(name), new Undefined(name));
        }

        void set(String name, Object value) {
            attributes.put(checked(name), value);
        }

        private static String checked(String name) {
            if (name.startsWith("_")) {
                throw TemplateError.unsupported("the name " + Wording.quote(name) + " in a namespace");
            }
            return name;
        }
    }

    private Values() {}

    /** As Python's {@code json.loads} reads it. */
    public static Object of(JsonNode json) {
        if (json.isObject()) {
            Map<Object, Object> dict = new LinkedHashMap<>();
            json.properties().forEach(entry -> dict.put(entry.getKey(), of(entry.getValue())));
            return dict;
        }
        if (json.isArray()) {
            return json.valueStream().map(Values::of).toList();
        }
        if (json.isIntegralNumber()) {
            return json.canConvertToLong() ? (Object) json.longValue() : json.bigIntegerValue();
        }
        if (json.isNumber()) {
            return json.doubleValue();
        }
        return json.isBoolean() ? json.booleanValue() : json.isNull() ? NONE : json.asText();
    }

    static boolean isTrue(Object value) {
        if (value instanceof Boolean truth) {
            return truth;
        }
        if (value instanceof Number number) {
            return number.doubleValue() != 0;
        }
        String text = textOf(value);
        if (text != null) {
            return !text.isEmpty();
        }
        if (value instanceof Generator || value instanceof Namespace || value instanceof Callable) {
            return true;
        }
        return value != NONE && size(value) > 0;
    }

    /** Null unless it is a string. */
    static @Nullable String textOf(Object value) {
        return value instanceof String text ? text : value instanceof Markup markup ? markup.text() : null;
    }

    /** Null unless it is a list, a tuple or a view. */
    @SuppressWarnings("unchecked") // Every list here is one of values.
    static @Nullable List<Object> listOf(Object value) {
        if (value instanceof List) {
            return (List<Object>) value;
        }
        return value instanceof Tuple tuple ? tuple.items() : value instanceof View view ? view.items() : null;
    }

    static long length(Run run, Object value) {
        String text = textOf(value);
        if (text == null) {
            return size(value);
        }
        run.payForText(text.length());
        return text.codePointCount(0, text.length());
    }

    /** What a loop over it gives. */
    static List<Object> items(Run run, Object value) {
        if (value instanceof Generator generator) {
            return generator.take();
        }
        if (value instanceof String text) {
            run.payForItems(text.length());
            return text.codePoints().<Object>mapToObj(Character::toString).toList();
        }
        run.payForItems(size(value));
        List<Object> list = listOf(value);
        return list != null ? list : value instanceof Map<?, ?> dict ? new ArrayList<>(dict.keySet()) : List.of();
    }

    static List<Object> pairs(Run run, Object value) {
        Map<?, ?> dict = dict(value);
        run.payForItems(3L * dict.size());
        return dict.entrySet().stream()
                .<Object>map(entry -> new Tuple(List.of(entry.getKey(), entry.getValue())))
                .toList();
    }

    static Map<?, ?> dict(Object value) {
        if (value instanceof Map<?, ?> dict) {
            return dict;
        }
        throw wrong(value, "a dict");
    }

    static String string(Object value) {
        if (value instanceof String text) {
            return text;
        }
        throw wrong(value, "a string");
    }

    static long integer(Object value) {
        if (value instanceof Boolean truth) {
            return truth ? 1 : 0;
        }
        if (value instanceof Long number) {
            return number;
        }
        throw wrong(value, "an integer");
    }

    /** No float or boolean is a key, since to Python 1, 1.0 and True are the same one. */
    static Object key(Run run, Object value) {
        if (value instanceof String text) {
            run.payForText(text.length());
        } else if (!(value instanceof Long) && value != NONE) {
            throw wrong(value, "a key");
        }
        return value;
    }

    /** A dict's value for this key, or null. */
    static @Nullable Object find(Run run, Map<?, ?> dict, Object key) {
        return key instanceof Undefined ? null : dict.get(key(run, key));
    }

    static Object call(Run run, Object value, Arguments arguments) {
        if (value instanceof Callable callable) {
            return callable.call(run, arguments);
        }
        throw wrong(value, "a function");
    }

    static TemplateError wrong(Object value, String wanted) {
        return new TemplateError(
                value instanceof Undefined undefined
                        ? Wording.quote(undefined.name()) + " is undefined"
                        : "it takes a value of type " + typeOf(value) + " for " + wanted);
    }

    private static int size(Object value) {
        List<Object> list = listOf(value);
        if (list != null) {
            return list.size();
        }
        if (value instanceof Undefined) {
            return 0;
        }
        if (value instanceof Map<?, ?> dict) {
            return dict.size();
        }
        throw wrong(value, "a list");
    }

    private static String typeOf(Object value) {
        if (value instanceof List || value instanceof Map) {
            return value instanceof List ? "list" : "dict";
        }
        if (value instanceof Number) {
            return "number";
        }
        return value instanceof Callable
                ? "function"
                : value.getClass().getSimpleName().toLowerCase(Locale.ROOT);
    }
}
