package batchfeed.corpus;

import static java.util.Objects.requireNonNullElse;

import batchfeed.record.BadSentence;
import batchfeed.text.LineReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The row that names a table's columns, and the dialect that it is written in. */
record TableHeader(long line, Dialect dialect, List<String> names) {
    private static final int ROWS_SEARCHED = 20;
    private static final Pattern SEPARATOR_LINE = Pattern.compile("(?i)\"?sep=(.)\"?[,;\\s]*");

    /**
     * Reads up to and including the header: the first row that names a sentence's body, past any titles and comments.
     * Failing that, it gives the likeliest row, for an error message. Null if there are no rows.
     */
    static @Nullable TableHeader find(
            LineReader lines, Format format, ReadSettings settings, Consumer<String> notices) {
        String separators = format == Format.TSV ? "\t,;|" : ",;\t|";
        TableHeader widest = null;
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
            for (; rows < ROWS_SEARCHED && settings.quotes() && endsInsideQuotes(line); rows++) {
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
            if (!line.startsWith("#") && row.width() > (widest == null ? 0 : widest.width())) {
                widest = row;
            }
        }
        return widest;
    }

    /** The places of the columns with this name, in any letter case, and with or without spaces, - and _. */
    List<Integer> columnsNamed(@Nullable String name) {
        if (name == null) {
            return List.of();
        }
        List<Integer> exact = columnsWhere(name::equals);
        return exact.isEmpty() ? columnsWhere(own -> folded(own).equals(folded(name))) : exact;
    }

    private List<Integer> columnsWhere(Predicate<String> matches) {
        return IntStream.range(0, names.size())
                .filter(column -> matches.test(names.get(column)))
                .boxed()
                .toList();
    }

    private boolean namesBody(ReadSettings settings) {
        List<String> present = settings.names().stream()
                .filter(field -> !columnsNamed(settings.nameOf(field)).isEmpty())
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
        String outsideQuotes = settings.quotes() ? line.replaceAll("\"[^\"]*+\"", "x") : line;
        List<TableHeader> splits = new ArrayList<>();
        for (int i = 0; i < separators.length(); i++) {
            char separator = separators.charAt(i);
            Dialect dialect = new Dialect(separator, settings.quotes(), outsideQuotes.contains(separator + " "));
            try {
                List<String> cells = dialect.split(line, () -> null);
                splits.add(new TableHeader(
                        number, dialect, cells.stream().map(String::strip).toList()));
            } catch (BadSentence notThisSeparator) {
                splits.add(new TableHeader(number, dialect, List.of()));
            }
        }
        return Collections.max(
                splits,
                Comparator.comparing((TableHeader row) -> row.namesBody(settings))
                        .thenComparing(row -> row.names.size()));
    }

    private static String folded(String name) {
        return StringUtils.replaceChars(name, " _-", "").toLowerCase(Locale.ROOT);
    }
}
