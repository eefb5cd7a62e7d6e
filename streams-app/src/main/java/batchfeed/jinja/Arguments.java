package batchfeed.jinja;

import batchfeed.error.Wording;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What a function, method, filter or test is called with. */
record Arguments(List<Object> placed, Map<String, Object> named) {
    static final Arguments NONE = new Arguments(List.of(), Map.of());

    /** @param dicts the named ones */
    static Arguments of(Run run, List<Object> placed, List<Object> dicts) {
        Map<String, Object> named = new LinkedHashMap<>();
        for (Object dict : dicts) {
            run.payForItems(Values.dict(dict).size());
            Values.dict(dict).forEach((name, value) -> {
                if (named.put(Values.string(Values.key(run, name)), value) != null) {
                    throw new TemplateError("the argument " + Wording.quote(name.toString()) + " is given twice");
                }
            });
        }
        return new Arguments(placed, named);
    }

    /** All under their names. Any but these are refused. */
    Arguments naming(String... names) {
        if (placed.size() > names.length || !List.of(names).containsAll(named.keySet())) {
            throw TemplateError.unsupported(
                    "a call with " + (names.length == 0 ? "arguments" : "other arguments than " + List.of(names)));
        }
        Map<String, Object> all = new LinkedHashMap<>(named);
        for (int i = 0; i < placed.size(); i++) {
            if (all.put(names[i], placed.get(i)) != null) {
                throw new TemplateError("the argument " + names[i] + " is given twice");
            }
        }
        return new Arguments(List.of(), all);
    }

    /** For Python's own functions, most of which take no names. */
    Arguments placedAs(String... names) {
        if (!named.isEmpty()) {
            throw TemplateError.unsupported("a named argument there");
        }
        return naming(names);
    }

    Arguments from(int place) {
        return new Arguments(placed.subList(place, placed.size()), named);
    }

    Object at(int place) {
        if (place >= placed.size()) {
            throw new TemplateError("an argument is missing");
        }
        return placed.get(place);
    }

    Object get(String name) {
        Object value = named.get(name);
        if (value == null) {
            throw new TemplateError("the argument " + name + " is missing");
        }
        return value;
    }

    Object get(String name, Object fallback) {
        return named.getOrDefault(name, fallback);
    }

    Object orNone(String name) {
        return get(name, Values.NONE);
    }

    boolean isTrue(String name) {
        return Values.isTrue(orNone(name));
    }
}
