package batchfeed.jinja;

import static java.util.Objects.requireNonNullElse;

import batchfeed.jinja.Values.View;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The methods of dicts and strings. */
final class Methods {
    /** A method with its owner. */
    interface Bound extends Values.Callable {}

    private Methods() {}

    static Bound ofDict(Map<?, ?> dict, String name) {
        return (run, arguments) -> {
            if (name.equals("get")) {
                Arguments given = arguments.placedAs("key", "default");
                return requireNonNullElse(Values.find(run, dict, given.get("key")), given.orNone("default"));
            }
            arguments.naming();
            run.payForItems(dict.size());
            return switch (name) {
                case "items" -> new View(Values.pairs(run, dict), false);
                case "keys" -> new View(new ArrayList<>(dict.keySet()), false);
                case "values" -> new View(new ArrayList<>(dict.values()), false);
                case "copy" -> dict;
                default -> throw TemplateError.unsupported("the method " + name);
            };
        };
    }

    static Bound ofString(String text, String name) {
        return (run, arguments) -> {
            run.payForText(text.length());
            return switch (name) {
                case "strip", "lstrip", "rstrip" ->
                    Texts.strip(
                            run,
                            text,
                            arguments.placedAs("chars").orNone("chars"),
                            !name.equals("rstrip"),
                            !name.equals("lstrip"));
                case "startswith", "endswith" ->
                    hasEnd(run, text, arguments.placedAs("part").get("part"), name.equals("startswith"));
                case "split" -> {
                    Arguments given = arguments.naming("sep", "maxsplit");
                    yield Texts.split(run, text, given.orNone("sep"), Values.integer(given.get("maxsplit", -1L)));
                }
                case "replace" -> {
                    Arguments given = arguments.placedAs("old", "new", "count");
                    yield Texts.replace(
                            run,
                            text,
                            Values.string(given.get("old")),
                            Values.string(given.get("new")),
                            Values.integer(given.get("count", -1L)));
                }
                case "find" ->
                    find(run, text, Values.string(arguments.placedAs("sub").get("sub")));
                case "join" -> {
                    List<Object> items =
                            Values.items(run, arguments.placedAs("items").get("items"));
                    items.forEach(Values::string);
                    yield Texts.join(run, text, items);
                }
                case "upper", "lower", "capitalize", "title" -> Texts.inCase(run, name, text, arguments);
                default -> throw TemplateError.unsupported("the method " + name);
            };
        };
    }

    private static boolean hasEnd(Run run, String text, Object ends, boolean atStart) {
        for (Object each : ends instanceof Values.Tuple tuple ? tuple.items() : List.of(ends)) {
            String end = Values.string(each);
            run.payForText(end.length());
            if (atStart ? text.startsWith(end) : text.endsWith(end)) {
                return true;
            }
        }
        return false;
    }

    private static long find(Run run, String text, String part) {
        run.payForSearch(text, part);
        int place = text.indexOf(part);
        return place < 0 ? -1 : text.codePointCount(0, place);
    }
}
