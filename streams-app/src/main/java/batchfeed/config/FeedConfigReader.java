package batchfeed.config;

import batchfeed.config.FeedConfig.Backend;
import batchfeed.config.FeedConfig.Input;
import batchfeed.config.FeedConfig.Mode;
import batchfeed.config.FeedConfig.Overflow;
import batchfeed.config.FeedConfig.TransformConfig;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.Field;
import batchfeed.record.Limits;
import batchfeed.record.Sentence;
import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;

/** Reads feed.yaml and checks its keys against one another. */
final class FeedConfigReader {
    private static final int LARGEST_FILE = 3_000_000;

    private static final List<String> KEYS = List.of(
            "name",
            "base-path",
            "task",
            "mode",
            "input",
            "fields",
            "columns",
            "require",
            "max-length",
            "overflow",
            "tensors",
            "window",
            "batch",
            "backend",
            "topics",
            "sources",
            "metrics",
            "kafka",
            "registry");

    private final Settings root;
    private final TaskKind task;
    private final Mode mode;

    private FeedConfigReader(Settings root) {
        if (root.get("transforms").isPresent()) {
            throw root.get("transforms")
                    .error("they belong to a source, as in sources: {default: {transforms: [...]}}");
        }
        this.root = root;
        refuseOtherKeys(root);
        this.task = root.get("task").choice(TaskKind.class);
        this.mode = root.get("mode").choice(Mode.TRAIN);
    }

    static FeedConfig read(Path file) {
        LoaderOptions options = new LoaderOptions();
        options.setNestingDepthLimit(Limits.NESTING);
        options.setMergeOnCompose(true);
        try {
            if (Files.size(file) > LARGEST_FILE) {
                throw new UsageError(
                        file + ": a config has at most " + Wording.count(LARGEST_FILE, "byte") + "; is this a corpus?");
            }
            String text = Files.readString(file);
            refuseNoBreakSpace(file, text);
            return new FeedConfigReader(Settings.of(file, new Yaml(options).compose(new StringReader(text)))).feed();
        } catch (CharacterCodingException e) {
            throw new UsageError(file + ": not UTF-8; save it as UTF-8", e);
        } catch (IOException e) {
            throw new UsageError(file + ": " + Failure.describe(e), e);
        } catch (MarkedYAMLException e) {
            // The parser's own message quotes the line, which may hold a password.
            throw new UsageError(
                    file + ":" + (e.getProblemMark().getLine() + 1) + ": not valid YAML: " + e.getProblem());
        } catch (YAMLException e) {
            throw new UsageError(file + ": not valid YAML: " + e.getMessage(), e);
        }
    }

    /** Text copied from a web page has these where YAML needs spaces, and they look the same. */
    private static void refuseNoBreakSpace(Path file, String text) {
        Matcher misplaced = Pattern.compile("(?m)^[ -]*+(?:[\\w.-]++:)?\u00A0").matcher(text);
        if (misplaced.find()) {
            throw new UsageError(
                    file + ":" + text.substring(0, misplaced.end()).lines().count()
                            + ": a no-break space (U+00A0) stands where YAML needs an ordinary one; type it again");
        }
    }

    private static void refuseOtherKeys(Settings root) {
        List<String> own = root.get("task").isPresent()
                ? root.get("task").choice(TaskKind.class).options().keys()
                : List.of();
        root.entries().forEach((key, value) -> {
            if (!KEYS.contains(key) && !Stages.KEYS.contains(key) && !own.contains(key)) {
                root.allow(Stream.concat(
                                Stream.concat(KEYS.stream(), Stages.KEYS.stream()),
                                Arrays.stream(TaskKind.values()).flatMap(kind -> kind.options().keys().stream()))
                        .distinct()
                        .toArray(String[]::new));
                throw value.error(
                        "task " + root.get("task").choice(TaskKind.class) + " does not use this key; remove it");
            }
        });
    }

    private FeedConfig feed() {
        TaskOptions options = task.options();
        Overflow overflow = root.get("overflow").choice(Overflow.TRUNCATE);
        TaskRules rules = options.rules(new TaskRules(options.input(), mode, overflow), root, mode);
        if (overflow == Overflow.SPLIT && !rules.splits()) {
            throw root.get("overflow")
                    .error("task " + task + " cannot split a sentence; choose another, such as reject");
        }
        List<String> columns = columns(rules);
        Stages stages = Stages.read(root, rules, columns);
        String name = Topics.readName(root.get("name"), 160);
        BatchConfig batch = BatchConfig.read(root.get("batch"));
        if (batch.pack() && !rules.packs()) {
            throw root.get("batch")
                    .get("pack")
                    .error("task " + task + " cannot pack in mode " + Settings.nameOf(mode) + "; remove this key");
        }
        Settings metrics = root.get("metrics").allow("host", "port", "token");
        FeedConfig config = new FeedConfig(
                name,
                task,
                mode,
                root.get("input").choice(Input.AVRO),
                fieldNames(root.get("fields"), columns),
                options.keys().contains("tokenizer") ? TokenizerConfig.read(root.get("tokenizer")) : null,
                labels(options.keys().contains("labels") && rules.labelField() != null),
                rules,
                columns,
                require(),
                Math.min(
                        root.get("max-length").integer(512, 1, BatchConfig.LONGEST_ROW),
                        batch.longestRow(rules.hasSides() ? 2 : 1)),
                tensors(),
                WindowConfig.read(root.get("window")),
                batch,
                root.get("backend").choice(Backend.AUTO),
                Topics.read(
                        name,
                        root,
                        stages.inputs().stream().map(Stages.InputTopic::topic).toList()),
                sources(),
                stages,
                new FeedConfig.Metrics(
                        metrics.get("host").string("127.0.0.1"),
                        metrics.get("port").integer(0, 0, 65_535)),
                new ClientSettings(root.get("kafka").entries()),
                new ClientSettings(root.get("registry").entries()),
                root);
        boolean hasText =
                config.input() == Input.TEXT || stages.inputs().stream().anyMatch(input -> input.input() == Input.TEXT);
        if (hasText && !config.neededFields().equals(List.of("text"))) {
            throw root.get(config.input() == Input.TEXT ? "input" : "inputs")
                    .error("plain text cannot give this task its " + String.join(" and ", config.neededFields())
                            + "; use 'input: json'");
        }
        return config;
    }

    /** A topic's or a file's own names for the fields and columns. */
    static Map<String, String> fieldNames(Settings section, List<String> columns) {
        Map<String, String> names = new LinkedHashMap<>();
        section.allow(Stream.concat(Sentence.FIELDS.stream(), columns.stream()).toArray(String[]::new))
                .entries()
                .forEach((field, name) -> names.put(field, name.string()));
        return names;
    }

    private List<String> columns(TaskRules rules) {
        for (Settings column : root.get("columns").items()) {
            if (!column.string().matches("[A-Za-z_]\\w{0,63}")) {
                throw column.error(
                        "a column's name has letters, digits and '_'; 'fields' or --field maps any other name to it");
            }
            // A field that came after columns leaves its name to them, unless the task reads it.
            if (rules.otherNames().contains(column.string())
                    || Field.named(column.string())
                            .filter(field -> field.since() > 2
                                    ? rules.hasSides() && rules.knows(field)
                                    : field.type() != Field.Type.NUMBER)
                            .isPresent()) {
                throw column.error(column.string()
                        + " is a field of every sentence; choose another name, and map it with 'fields' or --field");
            }
        }
        return root.get("columns").strings().stream().distinct().toList();
    }

    private List<String> require() {
        for (Settings field : root.get("require").items()) {
            if (!Sentence.FIELDS.contains(field.string())
                    && !root.get("columns").strings().contains(field.string())) {
                throw field.error("a sentence has no field " + Wording.quote(field.string()) + "; "
                        + Wording.suggest(field.string(), Sentence.FIELDS));
            }
        }
        return root.get("require").strings();
    }

    private FeedConfig.@Nullable Labels labels(boolean needed) {
        Settings labels = root.get("labels");
        if (labels.isPresent()) {
            return labels.isList()
                    ? new FeedConfig.Labels(null, labels.strings())
                    : new FeedConfig.Labels(labels.path(), List.of());
        }
        if (needed && mode != Mode.INFERENCE) {
            throw labels.error("task " + task + " needs them: give a list, or a file for 'batchfeed vocab' to write");
        }
        return null;
    }

    private List<String> tensors() {
        Settings tensors = root.get("tensors");
        if (tensors.isPresent() && tensors.items().isEmpty()) {
            throw tensors.error("name at least one, or remove the key to get the task's defaults");
        }
        return tensors.strings().stream().distinct().toList();
    }

    private Map<String, List<TransformConfig>> sources() {
        Map<String, List<TransformConfig>> sources = new LinkedHashMap<>();
        root.get("sources")
                .entries()
                .forEach((name, source) -> sources.put(
                        name,
                        source.allow("transforms").get("transforms").items().stream()
                                .map(FeedConfigReader::transform)
                                .toList()));
        return sources;
    }

    private static TransformConfig transform(Settings item) {
        if (!item.isMapping()) {
            return new TransformConfig(item.string(), item.withoutValue(item.string()));
        }
        if (item.entries().size() != 1) {
            throw item.error("write a transform as its name, or as 'name: {option: value}'");
        }
        Map.Entry<String, Settings> only = item.entries().entrySet().iterator().next();
        return new TransformConfig(only.getKey(), only.getValue());
    }
}
