package batchfeed.vocabulary;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.text.TextFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A list of items, each with its place as its id. */
public final class Vocabulary {
    public static final int ABSENT = -1;

    /** OpenNMT-py's ids 0 to 3. */
    public static final List<String> TRANSLATION_SPECIALS = List.of("<unk>", "<blank>", "<s>", "</s>");

    private final String origin;
    private final List<String> items;
    private final Map<String, Integer> ids;

    /** Of an item that stands twice, the later place counts, as in BERT's and ERNIE's loaders. */
    public Vocabulary(String origin, List<String> items) {
        this.origin = origin;
        this.items = List.copyOf(items);
        this.ids = new HashMap<>(items.size() * 2);
        for (int id = 0; id < items.size(); id++) {
            ids.put(items.get(id), id);
        }
    }

    /** Labels, without the spaces around them. Empty lines take no id. */
    public static Vocabulary ofLabels(FeedConfig config) {
        FeedConfig.Labels labels = requireNonNull(config.labels());
        Path file = labels.file();
        if (file == null) {
            return distinct(config.settings().get("labels").where(), false, labels.inline());
        }
        List<String> lines = lines(file).stream().map(String::trim).toList();
        for (int i = 0; i < lines.size(); i++) {
            if (lines.get(i).contains("\t")) {
                throw new UsageError(file + ":" + (i + 1)
                        + ": a tab inside a label; write one label a line and nothing else, in the order of the ids");
            }
        }
        return distinct(file.toString(), true, lines);
    }

    /** An item a line, exactly as written. Empty lines take no id. */
    public static Vocabulary ofItems(Path file) {
        return distinct(file.toString(), true, lines(file));
    }

    /** OpenNMT-py's form: the special tokens, then the file's, each once and without the count after a tab. */
    public static Vocabulary ofTranslationTokens(Path file) {
        Set<String> tokens = new LinkedHashSet<>(TRANSLATION_SPECIALS);
        lines(file).stream()
                .filter(line -> !line.isEmpty())
                .map(Vocabulary::beforeTab)
                .forEach(tokens::add);
        return new Vocabulary(file.toString(), List.copyOf(tokens));
    }

    /** A pretrained model's vocab.txt, where the line number is the id. */
    public static Vocabulary ofModelTokens(Path file) {
        List<String> lines = new ArrayList<>(lines(file));
        while (!lines.isEmpty() && lines.get(lines.size() - 1).isEmpty()) {
            lines.remove(lines.size() - 1);
        }
        if (lines.contains("")) {
            throw new UsageError(
                    file + ":" + (lines.indexOf("") + 1) + ": an empty line leaves every later id in doubt;"
                            + " remove it, or write a placeholder token there if it has an id in the model");
        }
        return new Vocabulary(
                file.toString(), lines.stream().map(Vocabulary::beforeTab).toList());
    }

    /** With those of the items that it lacks at its end. */
    public Vocabulary with(List<String> more) {
        return new Vocabulary(
                origin, Stream.concat(items.stream(), more.stream()).distinct().toList());
    }

    /** The item's id, or {@link #ABSENT}. */
    public int id(String item) {
        return id(item, ABSENT);
    }

    public int id(String item, int fallback) {
        Integer id = ids.get(item);
        return id == null ? fallback : id;
    }

    /** The id of an item that the list must have. */
    public int require(String item) {
        if (!ids.containsKey(item)) {
            throw new UsageError(
                    origin + ": the vocabulary lacks " + Wording.quote(item) + "; add it on a line of its own");
        }
        return id(item);
    }

    /** The item with this id, for display; an id outside the list is shown as a number. */
    public String item(int id) {
        return id >= 0 && id < items.size() ? items.get(id) : "#" + id;
    }

    public List<String> items() {
        return items;
    }

    public static List<String> lines(Path file) {
        if (!Files.exists(file)) {
            throw new UsageError(file + ": no such file; correct the path, or build it with 'batchfeed vocab'");
        }
        try {
            return TextFile.lines(file);
        } catch (Failure e) {
            throw new UsageError(String.valueOf(e.getMessage()), e);
        }
    }

    public static String beforeTab(String line) {
        int tab = line.indexOf('\t');
        return tab < 0 ? line : line.substring(0, tab);
    }

    private static Vocabulary distinct(String origin, boolean numbered, List<String> lines) {
        Set<String> items = new LinkedHashSet<>();
        for (int i = 0; i < lines.size(); i++) {
            String item = lines.get(i);
            String where = origin + (numbered ? ":" + (i + 1) : "") + ": ";
            if (item.indexOf('\r') >= 0) {
                throw new UsageError(
                        where + "a carriage return inside a line; save the file with LF or CR LF line ends");
            }
            if (!item.isEmpty() && !items.add(item)) {
                throw new UsageError(where + Wording.quote(item) + " is listed twice; keep one");
            }
        }
        if (items.isEmpty()) {
            throw new UsageError(origin + ": it is empty; list one item or more");
        }
        return new Vocabulary(origin, List.copyOf(items));
    }
}
