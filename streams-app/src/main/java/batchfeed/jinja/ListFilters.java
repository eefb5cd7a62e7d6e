package batchfeed.jinja;

import batchfeed.error.Wording;
import batchfeed.jinja.Values.Generator;
import batchfeed.jinja.Values.Undefined;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** The filters that go through a list, a dict or the like. */
final class ListFilters {
    private ListFilters() {}

    static Object apply(Run run, String name, Object value, Arguments arguments) {
        return switch (name) {
            case "select", "reject", "selectattr", "rejectattr" ->
                new Generator(
                        Values.isTrue(value) ? select(run, name, Values.items(run, value), arguments) : List.of());
            case "map" ->
                new Generator(Values.isTrue(value) ? map(run, Values.items(run, value), arguments) : List.of());
            case "join" -> {
                Arguments given = arguments.naming("d", "attribute");
                List<Object> items = each(run, Values.items(run, value), getter(run, given.orNone("attribute")));
                yield Texts.join(run, Printer.text(run, given.get("d", "")), items);
            }
            case "sort" -> {
                Arguments given = arguments.naming("reverse", "case_sensitive", "attribute");
                yield sorted(run, Values.items(run, value), given.orNone("attribute"), given);
            }
            case "dictsort" -> {
                Arguments given = arguments.naming("case_sensitive", "by", "reverse");
                long by = List.of("key", "value").indexOf(Values.string(given.get("by", "key")));
                if (by < 0) {
                    throw new TemplateError("dictsort goes by key or by value");
                }
                yield sorted(run, Values.pairs(run, value), by, given);
            }
            case "unique" -> {
                Arguments given = arguments.naming("case_sensitive", "attribute");
                UnaryOperator<Object> key = sortKey(run, given.orNone("attribute"), given);
                Set<Object> seen = new HashSet<>();
                List<Object> items = new ArrayList<>(Values.items(run, value));
                items.removeIf(item -> !seen.add(Values.key(run, key.apply(item))));
                yield new Generator(items);
            }
            case "list", "items", "first", "last", "reverse" -> {
                arguments.naming();
                yield withoutArguments(run, name, value);
            }
            default -> throw TemplateError.unsupported("the filter " + Wording.quote(name));
        };
    }

    private static Object withoutArguments(Run run, String name, Object value) {
        if (name.equals("items")) {
            return new Generator(value instanceof Undefined ? List.of() : Values.pairs(run, value));
        }
        if (name.equals("reverse") && value instanceof String) {
            return Access.slice(run, value, Values.NONE, Values.NONE, -1L);
        }
        if (value instanceof Generator && (name.equals("last") || name.equals("reverse"))) {
            throw Values.wrong(value, "a list");
        }
        List<Object> items = new ArrayList<>(Values.items(run, value));
        if (name.equals("last") || name.equals("reverse")) {
            Collections.reverse(items);
        }
        return switch (name) {
            case "list" -> items;
            case "reverse" -> new Generator(items);
            default -> items.isEmpty() ? new Undefined("the " + name + " item") : items.get(0);
        };
    }

    private static List<Object> select(Run run, String name, List<Object> items, Arguments arguments) {
        boolean byAttribute = name.endsWith("attr");
        UnaryOperator<Object> getter = getter(run, byAttribute ? arguments.at(0) : Values.NONE);
        Arguments test = arguments.from(byAttribute ? 1 : 0);
        List<Object> kept = new ArrayList<>();
        for (Object item : items) {
            run.payForItems(1);
            boolean passes = test.placed().isEmpty()
                    ? Values.isTrue(getter.apply(item))
                    : Predicates.holds(run, Values.string(test.at(0)), getter.apply(item), test.from(1));
            if (passes == name.startsWith("select")) {
                kept.add(item);
            }
        }
        return kept;
    }

    private static List<Object> map(Run run, List<Object> items, Arguments arguments) {
        if (!arguments.placed().isEmpty()) {
            String filter = Values.string(arguments.at(0));
            return each(run, items, item -> Filters.apply(run, filter, item, arguments.from(1)));
        }
        Arguments given = arguments.naming("attribute", "default");
        return each(run, items, getter(run, given.get("attribute"), given.orNone("default")));
    }

    private static List<Object> sorted(Run run, List<Object> items, Object attribute, Arguments given) {
        if (attribute instanceof String names && names.contains(",")) {
            throw TemplateError.unsupported("sorting by several attributes");
        }
        UnaryOperator<Object> key = sortKey(run, attribute, given);
        Comparator<Object> order = (left, right) -> Comparisons.order(run, left, right);
        return items.stream()
                .map(item -> Map.entry(key.apply(item), item))
                .sorted(Map.Entry.comparingByKey(given.isTrue("reverse") ? order.reversed() : order))
                .map(Map.Entry::getValue)
                .toList();
    }

    private static UnaryOperator<Object> sortKey(Run run, Object attribute, Arguments given) {
        UnaryOperator<Object> getter = getter(run, attribute);
        return item -> {
            run.payForItems(4);
            Object key = getter.apply(item);
            return key instanceof String text && !given.isTrue("case_sensitive")
                    ? Texts.inCase(run, "lower", text, Arguments.NONE)
                    : key;
        };
    }

    private static UnaryOperator<Object> getter(Run run, Object path) {
        return getter(run, path, Values.NONE);
    }

    /** @param path such as {@code function.name}; None for the item itself */
    private static UnaryOperator<Object> getter(Run run, Object path, Object fallback) {
        List<Object> keys = path instanceof String names
                ? each(run, Texts.split(run, names, ".", -1), ListFilters::pathKey)
                : path == Values.NONE ? List.of() : List.of(path);
        return item -> {
            run.payForItems(keys.size());
            Object value = item;
            for (Object key : keys) {
                value = Access.item(run, value, key);
                value = value instanceof Undefined && fallback != Values.NONE ? fallback : value;
            }
            return value;
        };
    }

    private static Object pathKey(Object part) {
        return part.toString().matches("\\d{1,18}") ? Long.valueOf(part.toString()) : part;
    }

    private static List<Object> each(Run run, List<Object> items, UnaryOperator<Object> change) {
        run.payForItems(items.size());
        run.enter();
        List<Object> changed = new ArrayList<>(items);
        changed.replaceAll(change);
        run.leave();
        return changed;
    }
}
