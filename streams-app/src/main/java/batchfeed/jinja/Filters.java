package batchfeed.jinja;

import batchfeed.error.Wording;
import batchfeed.jinja.Values.Markup;
import batchfeed.jinja.Values.Undefined;
import java.util.List;
import java.util.regex.Pattern;

/** The filters of single values. {@link ListFilters} has those of several. */
final class Filters {
    private static final Pattern DECIMAL = Pattern.compile(" *+[+-]?\\d{1,15}+(\\.\\d{0,15}+)? *+");
    private static final Pattern MAYBE_NUMBER = Pattern.compile("(?i)\\p{Nd}|inf|nan");

    private Filters() {}

    static Object apply(Run run, String name, Object value, Arguments arguments) {
        return switch (name) {
            case "default", "d" -> {
                Arguments given = arguments.naming("default_value", "boolean");
                boolean isAbsent = value instanceof Undefined || (given.isTrue("boolean") && !Values.isTrue(value));
                yield isAbsent ? given.get("default_value", "") : value;
            }
            case "trim" ->
                Texts.strip(run, plain(run, value), arguments.naming("chars").orNone("chars"), true, true);
            case "upper", "lower", "capitalize", "title" -> Texts.inCase(run, name, plain(run, value), arguments);
            case "replace" -> replace(run, value, arguments.naming("old", "new", "count"));
            case "indent" -> indent(run, Values.string(value), arguments.naming("width", "first", "blank"));
            case "tojson" ->
                Printer.json(run, value, arguments.naming("ensure_ascii", "indent", "separators", "sort_keys"));
            case "int", "float" -> number(run, value, name.equals("int"), arguments.naming("default"));
            case "string", "safe", "length", "count" -> {
                arguments.naming();
                yield switch (name) {
                    case "string" -> value instanceof Markup ? value : Printer.text(run, value);
                    case "safe" -> new Markup(Printer.text(run, value));
                    default -> Values.length(run, value);
                };
            }
            default -> ListFilters.apply(run, name, value, arguments);
        };
    }

    private static String plain(Run run, Object value) {
        return value instanceof Markup ? Values.string(value) : Printer.text(run, value);
    }

    private static String replace(Run run, Object value, Arguments given) {
        Object most = given.orNone("count");
        return Texts.replace(
                run,
                Printer.text(run, value),
                Printer.text(run, given.get("old")),
                Printer.text(run, given.get("new")),
                most == Values.NONE ? -1 : Values.integer(most));
    }

    private static String indent(Run run, String text, Arguments given) {
        Object width = given.get("width", 4L);
        String margin = Values.string(width instanceof String ? width : Arithmetic.apply(run, "*", " ", width));
        List<Object> lines = Texts.split(run, text, "\n", -1);
        if (text.chars().anyMatch(each -> "\r\013\f\034\035\036\u0085\u2028\u2029".indexOf(each) >= 0)) {
            throw TemplateError.unsupported("indenting a text with unusual line breaks");
        }
        run.payForText((long) lines.size() * margin.length());
        StringBuilder indented = new StringBuilder(given.isTrue("first") ? margin : "").append(lines.get(0));
        for (Object line : lines.subList(1, lines.size())) {
            indented.append('\n')
                    .append(given.isTrue("blank") || Values.isTrue(line) ? margin : "")
                    .append(line);
        }
        return indented.toString();
    }

    private static Object number(Run run, Object value, boolean isWhole, Arguments given) {
        Object fallback = given.get("default", isWhole ? (Object) 0L : (Object) 0.0);
        Object number = value;
        if (value instanceof String text) {
            run.payForText(4L * text.length());
            if (!MAYBE_NUMBER.matcher(text).find()) {
                return fallback;
            }
            if (!DECIMAL.matcher(text).matches()) {
                throw TemplateError.unsupported("reading " + Wording.quote(text) + " as a number");
            }
            number = Double.valueOf(text);
        }
        if (number == Values.NONE) {
            return fallback;
        }
        double decimal = Arithmetic.decimal(number);
        if (isWhole && Math.abs(decimal) >= 0x1p63) {
            throw TemplateError.unsupported("an integer of this size");
        }
        return isWhole ? (Object) (long) decimal : (Object) decimal;
    }
}
