package batchfeed.config;

import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.primitive.Api;
import java.math.BigDecimal;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * One value of feed.yaml, which may be absent, with its file, line and key for error messages. Scalars are read as
 * they were typed, so the labels {@code no} and {@code 007} stay what they are.
 *
 * <p>Every method throws {@link UsageError} when the value is not of the kind asked for.
 */
@Api
public final class Settings {
    /** @param base where relative paths start */
    private record Source(Path file, Path base) {}

    private final Source source;
    private final String key;
    private final int line;
    private final @Nullable Node node;

    /** All of a file. Its paths start at its {@code base-path}, or else at its own folder. */
    static Settings of(Path file, @Nullable Node node) {
        Settings root = new Settings(new Source(file, file.resolveSibling("")), "", 0, node);
        Settings base = root.get("base-path");
        return base.isPresent() ? new Settings(new Source(file, base.path()), "", 0, node) : root;
    }

    private Settings(Source source, String key, int line, @Nullable Node node) {
        this.source = source;
        this.key = key;
        this.line = line;
        this.node = node;
    }

    public boolean isPresent() {
        return node != null && !node.getTag().equals(Tag.NULL);
    }

    public boolean isList() {
        return node instanceof SequenceNode;
    }

    public boolean isMapping() {
        return node instanceof MappingNode;
    }

    /** An error that names this value's file, line and key. */
    public UsageError error(String problem) {
        return new UsageError(where() + ": " + problem);
    }

    /** The file, line and key, as an error begins. */
    public String where() {
        return source.file() + (line > 0 ? ":" + line : "") + (key.isEmpty() ? "" : ": " + key);
    }

    public Settings get(String name) {
        Settings found = entries().get(name);
        return found != null ? found : new Settings(source, childKey(name), line, null);
    }

    /** An absent value at this place, as the options of a transform that is only named. */
    Settings withoutValue(String name) {
        return new Settings(source, childKey(name), line, null);
    }

    Settings withoutValue() {
        return new Settings(source, key, line, null);
    }

    /** Refuses every key but these, and names the nearest. */
    public Settings allow(String... known) {
        List<String> names = List.of(known);
        entries().forEach((name, value) -> {
            if (!names.contains(name)) {
                throw value.error(
                        names.isEmpty()
                                ? "unknown key; there are no settings here"
                                : "unknown key; " + Wording.suggest(name, names));
            }
        });
        return this;
    }

    public Map<String, Settings> entries() {
        Map<String, Settings> entries = new LinkedHashMap<>();
        if (!isPresent()) {
            return entries;
        }
        if (!(node instanceof MappingNode mapping)) {
            throw error("expected keys and values, each written as 'key: value'");
        }
        for (NodeTuple tuple : mapping.getValue()) {
            String name = new Settings(source, key, lineOf(tuple.getKeyNode()), tuple.getKeyNode()).spelling();
            Settings value = new Settings(source, childKey(name), lineOf(tuple.getKeyNode()), tuple.getValueNode());
            if (entries.put(name, value) != null) {
                throw value.error("the key is given twice; keep one");
            }
        }
        return entries;
    }

    /** The items of a list; none if the value is absent. */
    public List<Settings> items() {
        if (!isPresent()) {
            return List.of();
        }
        if (!(node instanceof SequenceNode sequence)) {
            throw error("expected a list, such as [a, b]");
        }
        return sequence.getValue().stream()
                .map(item -> new Settings(source, key, lineOf(item), item))
                .toList();
    }

    public List<String> strings() {
        return items().stream().map(Settings::spelling).toList();
    }

    public String string() {
        if (!isPresent()) {
            throw error("a value is needed");
        }
        return spelling();
    }

    public String string(String fallback) {
        return isPresent() ? string() : fallback;
    }

    /** The value as the reader makes it, or null if it is absent. */
    public <T> @Nullable T optional(Function<Settings, T> reader) {
        return isPresent() ? reader.apply(this) : null;
    }

    /** A path, relative to the config's folder or its {@code base-path}. */
    public Path path() {
        try {
            return source.base().resolve(string());
        } catch (InvalidPathException e) {
            throw error(Wording.quote(string()) + " is not a path");
        }
    }

    public int integer(int fallback, int least, int most) {
        return isPresent() ? (int) wholeNumber(least, most) : fallback;
    }

    public long wholeNumber(long least, long most) {
        try {
            long value = Long.parseLong(string().replace("_", ""));
            if (value >= least && value <= most) {
                return value;
            }
        } catch (NumberFormatException e) {
            throw expected("a whole number");
        }
        throw expected("a number from " + least + " to " + most);
    }

    public double decimal(double fallback, double least, double most) {
        try {
            double value = isPresent() ? new BigDecimal(string()).doubleValue() : fallback;
            if (!isPresent() || (value >= least && value <= most)) {
                return value;
            }
        } catch (NumberFormatException e) {
            throw expected("a number such as 0.5");
        }
        throw expected("a number from " + least + " to " + most);
    }

    public boolean bool(boolean fallback) {
        return switch (string(String.valueOf(fallback)).toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw expected("true or false");
        };
    }

    public Duration duration() {
        long milliseconds = quantity(Quantity.MILLISECONDS);
        if (milliseconds < 1 || milliseconds > Duration.ofDays(36_500).toMillis()) {
            throw expected("a time from 1ms to 36500d");
        }
        return Duration.ofMillis(milliseconds);
    }

    public int bytes(int fallback, int least, int most) {
        long value = isPresent() ? quantity(Quantity.BYTES) : fallback;
        if (value < least || value > most) {
            throw expected("from " + Wording.number(least) + " to " + Wording.count(most, "byte"));
        }
        return (int) value;
    }

    public <E extends Enum<E>> E choice(E fallback) {
        return isPresent() ? choice(fallback.getDeclaringClass()) : fallback;
    }

    public <E extends Enum<E>> E choice(Class<E> kind) {
        List<E> choices = List.of(kind.getEnumConstants());
        List<String> names = choices.stream().map(Settings::nameOf).toList();
        int place = names.indexOf(string("").toLowerCase(Locale.ROOT));
        if (place < 0) {
            throw expected("one of " + String.join(", ", names));
        }
        return choices.get(place);
    }

    /** A choice as feed.yaml spells it. */
    public static String nameOf(Enum<?> choice) {
        return choice.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private long quantity(Quantity kind) {
        return kind.parse(string()).orElseThrow(() -> expected(kind.form()));
    }

    private UsageError expected(String what) {
        return error("expected " + what + (isPresent() ? ", not " + Wording.quote(string()) : ""));
    }

    private String spelling() {
        if (!(node instanceof ScalarNode scalar)) {
            throw error("expected a single value; put it in quotes if it holds brackets or a colon");
        }
        return scalar.getValue();
    }

    private String childKey(String name) {
        return (key.isEmpty() ? "" : key + ".") + Wording.printable(Wording.shorten(name, 60));
    }

    private static int lineOf(Node node) {
        return node.getStartMark().getLine() + 1;
    }
}
