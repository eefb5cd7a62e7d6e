package batchfeed.jinja;

import batchfeed.error.Wording;
import batchfeed.jinja.Values.Callable;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The functions that every template has. */
final class Globals {
    private static final int LONGEST_RANGE = 100_000;
    private static final Pattern DATE_CODE = Pattern.compile("(?s)%(-?.?)");

    private Globals() {}

    static Object named(String name) {
        return switch (name) {
            case "range" -> (Callable) Globals::range;
            case "dict" -> (Callable) Globals::dict;
            case "namespace" -> (Callable) Globals::namespace;
            case "strftime_now" -> (Callable) Globals::date;
            case "raise_exception" -> (Callable) Globals::raise;
            case "lipsum", "cycler", "joiner" -> new Values.Unknown("the function " + name + " is not supported");
            default -> new Values.Undefined(name);
        };
    }

    private static Object range(Run run, Arguments arguments) {
        Arguments given = arguments.placed().size() == 1
                ? arguments.placedAs("stop")
                : arguments.placedAs("start", "stop", "step");
        long stop = Values.integer(given.get("stop"));
        long step = Values.integer(given.get("step", 1L));
        if (step == 0) {
            throw new TemplateError("a range's step is zero");
        }
        List<Object> items = new ArrayList<>();
        long next = Values.integer(given.get("start", 0L));
        while (step > 0 ? next < stop : next > stop) {
            if (items.size() == LONGEST_RANGE) {
                throw new TemplateError("a range has more than " + Wording.count(LONGEST_RANGE, "item"));
            }
            run.payForItems(1);
            items.add(next);
            next = Values.integer(Arithmetic.onNumbers("+", next, step));
        }
        return new Values.View(items, true);
    }

    private static Map<Object, Object> dict(Run run, Arguments arguments) {
        Object first =
                new Arguments(arguments.placed(), Map.of()).naming("dict").get("dict", Map.of());
        Map<Object, Object> dict = new LinkedHashMap<>();
        for (Map<?, ?> part : List.of(Values.dict(first), arguments.named())) {
            run.payForItems(2L * part.size());
            part.forEach((key, value) -> dict.put(Values.key(run, key), value));
        }
        return dict;
    }

    private static Object namespace(Run run, Arguments arguments) {
        Values.Namespace namespace = new Values.Namespace();
        dict(run, arguments).forEach((name, value) -> namespace.set(Values.string(name), value));
        return namespace;
    }

    private static Object raise(Run run, Arguments arguments) {
        String message = Printer.text(run, arguments.naming("message").get("message"));
        throw new TemplateError("it says: " + Wording.printable(Wording.shorten(message, 300)));
    }

    /** The time is midnight, in no zone, and the names are English. */
    private static Object date(Run run, Arguments arguments) {
        String format = Values.string(arguments.naming("format").get("format"));
        run.payForItems(4L * format.length());
        return DATE_CODE
                .matcher(format)
                .replaceAll(code ->
                        Matcher.quoteReplacement(DateTimeFormatter.ofPattern(datePattern(code.group(1)), Locale.US)
                                .format(run.today.atStartOfDay())));
    }

    private static String datePattern(String code) {
        return switch (code) {
            case "Y" -> "uuuu";
            case "y" -> "uu";
            case "m" -> "MM";
            case "-m" -> "M";
            case "b" -> "MMM";
            case "B" -> "MMMM";
            case "d" -> "dd";
            case "-d" -> "d";
            case "a" -> "EEE";
            case "A" -> "EEEE";
            case "H" -> "HH";
            case "M" -> "mm";
            case "S" -> "ss";
            case "%" -> "%";
            default -> throw TemplateError.unsupported("the date code " + Wording.quote("%" + code));
        };
    }
}
