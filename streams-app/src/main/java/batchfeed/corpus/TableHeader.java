package batchfeed.corpus;

import static java.util.Objects.requireNonNullElse;

import batchfeed.record.BadSentence;
import batchfeed.record.ConversationJson;
import batchfeed.record.Field;
import batchfeed.record.JoinedField;
import batchfeed.text.LineReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * The row that names a table's columns, and the dialect that it is written in.
 *
 * @param line 0 if the names are not the file's
 */
record TableHeader(long line, Dialect dialect, List<String> names) {
    private static final int ROWS_SEARCHED = 20;
    private static final Pattern SEPARATOR_LINE = Pattern.compile("(?i)\"?sep=(.)\"?[,;\\s]*");

    /** Reads up to and including the header, if the table has one. */
    static TableHeader of(LineReader lines, Format format, ReadSettings settings, Consumer<String> notices) {
        String separators = format == Format.TSV ? "\t,;|" : ",;\t|";
        return settings.columns().names().isEmpty()
                ? find(lines, separators, settings, notices)
                : given(lines, separators, settings.columns(), notices);
    }

    /** The separator is the one that cuts the first row into as many cells as there are names. */
    private static TableHeader given(
            LineReader lines, String separators, ColumnOptions options, Consumer<String> notices) {
        String row = lines.firstAhead();
        Matcher declared = SEPARATOR_LINE.matcher(row);
        List<Dialect> fitting;
        if (declared.matches()) {
            lines.nextNotBlank();
            fitting = List.of(new Dialect(declared.group(1).charAt(0), options.quotes(), false));
        } else {
            fitting = separators
                    .chars()
                    .mapToObj(separator -> new Dialect((char) separator, options.quotes(), false))
                    .filter(dialect ->
                            cells(dialect, row).size() == options.names().size())
                    .toList();
        }
        Dialect usual = new Dialect(separators.charAt(0), options.quotes(), false);
        Dialect chosen = fitting.isEmpty() || options.names().size() == 1 ? usual : fitting.get(0);
        if (fitting.size() > 1 && options.names().size() > 1 && chosen.separator() != '\t') {
            notices.accept(lines.name() + ": its first row splits at '" + chosen.separator() + "' and at '"
                    + fitting.get(1).separator()
                    + "', and the first is taken; to choose, put a line such as sep=; above");
        }
        doubtAbout(cells(chosen, lines.firstAhead()), options.names())
                .ifPresent(doubt -> notices.accept(lines.name() + ": its first row " + doubt));
        return new TableHeader(0, chosen, options.names());
    }

    /** With no header to go by, only the user can tell whether these are meant. */
    private static Optional<String> doubtAbout(List<String> row, List<String> names) {
        List<String> cells = row.stream().map(TableHeader::folded).toList();
        List<String> given = names.stream().map(TableHeader::folded).toList();
        if (row.size() < 2 || cells.equals(given)) {
            return Optional.empty();
        }
        if (cells.stream().skip(1).allMatch(String::isEmpty)
                || cells.stream().anyMatch(cell -> !cell.isEmpty() && given.contains(cell))) {
            return Optional.of(
                    "looks like a title or a header, but with --columns it is a sentence; remove it if it is none");
        }
        return row.stream().skip(1).allMatch(cell -> cell.startsWith(" "))
                ? Optional.of("has a space after each separator, and such spaces are kept as part of a text")
                : Optional.empty();
    }

    /**
     * The first row that names a sentence's body, past any titles and comments. Failing that, it gives the likeliest
     * row, for an error message.
     */
    private static TableHeader find(
            LineReader lines, String usualSeparators, ReadSettings settings, Consumer<String> notices) {
        String separators = usualSeparators;
        TableHeader widest = null;
        TableHeader likeliest = null;
        boolean isBorneOut = false;
        for (int rows = 0; rows < ROWS_SEARCHED; rows++) {
            String line = lines.nextNotBlank();
            if (line == null) {
                break;
            }
            Matcher declared = SEPARATOR_LINE.matcher(line);
            if (declared.matches()) {
                separators = declared.group(1);
                continue;
            }
            // A spreadsheet's heading may be wrapped inside its cell.
            for (; rows < ROWS_SEARCHED && settings.columns().quotes() && endsInsideQuotes(line); rows++) {
                line += "\n" + requireNonNullElse(lines.next(), "");
            }
            TableHeader row = bestSplit(lines.number(), line, separators, settings);
            // A value that happens to be a field's name must not make a header of a row of data.
            if (row.namesBody(settings) && (widest == null || widest.width() < Math.max(2, row.width()))) {
                if (widest != null) {
                    notices.accept(lines.name() + ": the header is on line " + row.line + "; skipped what is above it");
                }
                return row;
            }
            if (line.startsWith("#") || row.width() == 0) {
                continue;
            }
            widest = widest == null || row.width() > widest.width() ? row : widest;
            // A header has as many cells as the row below it, and a title has not.
            isBorneOut |= likeliest != null
                    && likeliest.width() > 1
                    && cells(likeliest.dialect, line).size() == likeliest.names.size();
            if (likeliest == null || (!isBorneOut && row.width() > likeliest.width())) {
                likeliest = row;
            }
        }
        return requireNonNullElse(likeliest, new TableHeader(-1, new Dialect(',', true, false), List.of()));
    }

    boolean isGiven() {
        return line == 0;
    }

    /** The names, without the empty ones at their end. */
    List<String> named() {
        int width = names.size();
        while (width > 0 && names.get(width - 1).isEmpty()) {
            width--;
        }
        return names.subList(0, width);
    }

    /** The names under which the table has all that makes up a field; empty if it lacks the field. */
    List<String> sourcesOf(String field, ReadSettings settings) {
        if (settings.otherNamesOf(field).stream().anyMatch(this::has)) {
            return Stream.concat(settings.otherNamesOf(field).stream(), Stream.of(field))
                    .filter(this::has)
                    .toList();
        }
        for (String source : settings.sourcesOf(field)) {
            List<String> parts = has(source) ? List.of(source) : JoinedField.namesIn(source);
            if (parts.stream().allMatch(this::has)) {
                return parts;
            }
        }
        return field.equals(Field.MESSAGES.name()) && settings.minds(field) && field.equals(settings.nameOf(field))
                ? ConversationJson.OTHER_KEYS.stream()
                        .filter(name -> has(name) && !settings.fields().containsValue(name))
                        .toList()
                : List.of();
    }

    /** The places of the columns with this name, in any letter case, and with or without spaces, - and _. */
    List<Integer> columnsNamed(String name) {
        List<Integer> exact = columnsWhere(name::equals);
        return exact.isEmpty() ? columnsWhere(own -> folded(own).equals(folded(name))) : exact;
    }

    private boolean has(String name) {
        return !columnsNamed(name).isEmpty();
    }

    private List<Integer> columnsWhere(Predicate<String> matches) {
        return IntStream.range(0, names.size())
                .filter(column -> matches.test(names.get(column)))
                .boxed()
                .toList();
    }

    private boolean namesBody(ReadSettings settings) {
        List<String> present = settings.names().stream()
                .filter(field -> !sourcesOf(field, settings).isEmpty())
                .toList();
        return !Collections.disjoint(settings.bodyFields(), present) || settings.isHalf(present);
    }

    private long width() {
        return names.stream().filter(name -> !name.isEmpty()).count();
    }

    private static boolean endsInsideQuotes(String line) {
        int quote = line.lastIndexOf('"');
        return StringUtils.countMatches(line, '"') % 2 == 1
                && (quote == 0 || ",;\t|".indexOf(line.charAt(quote - 1)) >= 0);
    }

    private static TableHeader bestSplit(long number, String line, String separators, ReadSettings settings) {
        boolean quotes = settings.columns().quotes();
        String outsideQuotes = quotes ? line.replaceAll("\"[^\"]*+\"", "x") : line;
        List<TableHeader> splits = new ArrayList<>();
        for (int i = 0; i < separators.length(); i++) {
            char separator = separators.charAt(i);
            Dialect dialect = new Dialect(separator, quotes, outsideQuotes.contains(separator + " "));
            splits.add(new TableHeader(
                    number,
                    dialect,
                    cells(dialect, line).stream().map(String::strip).toList()));
        }
        return Collections.max(
                splits,
                Comparator.comparing((TableHeader row) -> row.namesBody(settings))
                        .thenComparing(row -> row.names.size()));
    }

    private static List<String> cells(Dialect dialect, String line) {
        try {
            return dialect.split(line, () -> null);
        } catch (BadSentence notThisSeparator) {
            return List.of();
        }
    }

    private static String folded(String name) {
        return StringUtils.replaceChars(name, " _-", "").toLowerCase(Locale.ROOT);
    }
}
