package batchfeed.jinja;

import batchfeed.error.Wording;
import batchfeed.jinja.Values.Undefined;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Attributes, items and slices. A dot looks for one of Python's attributes before a key, and brackets look after it, so
 * {@code schema.items} is a method whatever the schema holds. That is why all of Python's names are listed here.
 */
final class Access {
    private static final Set<String> OF_DICT = names("copy fromkeys get items keys values");
    private static final Set<String> CHANGING_DICT = names("clear pop popitem setdefault update");
    private static final Set<String> OF_LIST =
            names("append clear copy count extend index insert pop remove reverse sort");
    private static final Set<String> OF_NUMBER = names(
            "as_integer_ratio bit_count bit_length conjugate denominator from_bytes from_number fromhex hex imag is_integer numerator real to_bytes");
    private static final Set<String> OF_STRING = names(
            "capitalize casefold center count encode endswith expandtabs find format format_map index isalnum isalpha isascii"
                    + " isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle isupper join ljust lower lstrip"
                    + " maketrans partition removeprefix removesuffix replace rfind rindex rjust rpartition rsplit rstrip split"
                    + " splitlines startswith strip swapcase title translate upper zfill");

    private Access() {}

    static Object attribute(Object owner, String name) {
        Object value = pythons(owner, name);
        if (value == null && owner instanceof Map<?, ?> dict) {
            value = dict.get(name);
        }
        return value == null ? new Undefined(name) : value;
    }

    static Object item(Run run, Object owner, Object key) {
        if (owner instanceof Map<?, ?> dict) {
            Object value = Values.find(run, dict, key);
            if (value != null) {
                return value;
            }
        }
        if (key instanceof String name) {
            run.payForText(name.length());
            return attribute(owner, name);
        }
        if (owner instanceof Map || owner == Values.NONE) {
            return new Undefined("the item");
        }
        List<Object> items = sequence(run, owner);
        long index = Values.integer(key);
        long place = index < 0 ? index + items.size() : index;
        return place >= 0 && place < items.size() ? items.get((int) place) : new Undefined("item " + index);
    }

    static Object slice(Run run, Object owner, Object start, Object stop, Object step) {
        long stride = step == Values.NONE
                ? 1
                : Math.max(-Integer.MAX_VALUE, Math.min(Integer.MAX_VALUE, Values.integer(step)));
        if (stride == 0) {
            throw new TemplateError("a slice's step is zero");
        }
        if (owner instanceof String text && stride == 1) {
            int length = (int) Values.length(run, text);
            int from = bound(start, length, 1, 0);
            int to = Math.max(from, bound(stop, length, 1, length));
            return text.substring(text.offsetByCodePoints(0, from), text.offsetByCodePoints(0, to));
        }
        List<Object> items = sequence(run, owner);
        int size = items.size();
        int end = bound(stop, size, stride, stride > 0 ? size : -1);
        List<Object> part = new ArrayList<>();
        for (long i = bound(start, size, stride, stride > 0 ? 0 : size - 1);
                stride > 0 ? i < end : i > end;
                i += stride) {
            run.payForItems(1);
            part.add(items.get((int) i));
        }
        if (owner instanceof String) {
            return part.stream().map(Object::toString).collect(Collectors.joining());
        }
        return owner instanceof Values.Tuple ? new Values.Tuple(part) : part;
    }

    private static int bound(Object given, int length, long stride, int fallback) {
        if (given == Values.NONE) {
            return fallback;
        }
        long index = Values.integer(given);
        long lowest = stride > 0 ? 0 : -1;
        return (int) Math.max(lowest, Math.min(length + lowest, index < 0 ? index + length : index));
    }

    private static List<Object> sequence(Run run, Object owner) {
        List<Object> list = owner instanceof String ? Values.items(run, owner) : Values.listOf(owner);
        if (list == null || owner instanceof Values.View) {
            throw Values.wrong(owner, "a list or a string");
        }
        return list;
    }

    /** The attribute that Python's own type has, or null. */
    private static @Nullable Object pythons(Object owner, String name) {
        if (name.startsWith("__")) {
            throw unsupported(name);
        }
        if (owner instanceof Map<?, ?> dict) {
            return OF_DICT.contains(name)
                    ? Methods.ofDict(dict, name)
                    : CHANGING_DICT.contains(name) ? new Undefined(name) : null; // The sandbox hides those.
        }
        if (owner instanceof String text) {
            return OF_STRING.contains(name) ? Methods.ofString(text, name) : null;
        }
        if (owner instanceof Values.Namespace namespace) {
            return namespace.get(name);
        }
        if (owner instanceof Loop loop) {
            return loop.attribute(name);
        }
        boolean isList = owner instanceof List || owner instanceof Values.Tuple;
        boolean isNumber = owner instanceof Number || owner instanceof Boolean;
        if ((isList && OF_LIST.contains(name)) || (isNumber && OF_NUMBER.contains(name))) {
            throw unsupported(name);
        }
        // A template asks a method for keys where it has taken the method for a schema's "items".
        if (isList || isNumber || owner == Values.NONE || owner instanceof Methods.Bound) {
            return null;
        }
        throw Values.wrong(owner, "one with attributes");
    }

    private static TemplateError unsupported(String name) {
        return TemplateError.unsupported("the attribute " + Wording.quote(name));
    }

    private static Set<String> names(String words) {
        return Set.of(words.split(" ", -1));
    }
}
