package batchfeed.config;

import batchfeed.error.UsageError;
import batchfeed.primitive.Api;
import batchfeed.record.Field;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A feed, as docs/configuration.md describes it.
 *
 * @param fields a JSON or Avro topic's own name for a sentence field
 * @param maxLength the longest row, already lowered to what the token budget allows
 * @param rules what the task makes of its keys
 * @param columns the numbers that each sentence carries into tensors
 * @param require the fields that a sentence must have beyond the task's
 * @param tensors the outputs asked for; empty for the task's defaults
 * @param sources each corpus's transforms
 * @param settings the file itself, for errors that only a loaded task can find; too slow to read for each sentence
 */
@Api
public record FeedConfig(
        String name,
        TaskKind task,
        Mode mode,
        Input input,
        Map<String, String> fields,
        @Nullable TokenizerConfig tokenizer,
        @Nullable Labels labels,
        TaskRules rules,
        List<String> columns,
        List<String> require,
        int maxLength,
        List<String> tensors,
        WindowConfig window,
        BatchConfig batch,
        Backend backend,
        Topics topics,
        Map<String, List<TransformConfig>> sources,
        Stages stages,
        Metrics metrics,
        ClientSettings kafka,
        ClientSettings registry,
        Settings settings) {

    public enum Mode {
        TRAIN,
        EVAL,
        INFERENCE
    }

    public enum Input {
        AVRO,
        JSON,
        TEXT,
        PROTOBUF,
        JSON_SCHEMA
    }

    public enum Overflow {
        TRUNCATE,
        CUT,
        REJECT,
        SPLIT
    }

    public enum Backend {
        AUTO,
        CPU,
        CUDA
    }

    public enum Objective {
        SEQ2SEQ,
        LM
    }

    /** A label list: in a file, or else written out in the config. */
    public record Labels(@Nullable Path file, List<String> inline) {}

    /** The lists of {@code syntax} (words, shapes, relations) and of {@code translation} (the others). */
    public record Vocabularies(
            @Nullable Path words,
            @Nullable Path shapes,
            @Nullable Path relations,
            @Nullable Path source,
            @Nullable Path target,
            List<Path> features) {}

    /** The settings of {@code translation}; {@code featureDefaults} is empty, or has one item per feature. */
    public record Translation(Objective objective, String decoderStart, List<String> featureDefaults) {
        public static Translation read(Settings root) {
            Settings defaults = root.get("feature-defaults");
            return new Translation(
                    root.get("objective").choice(Objective.SEQ2SEQ),
                    root.get("decoder-start").string("<s>"),
                    defaults.isPresent() ? List.of(defaults.string().split("￨", -1)) : List.of());
        }
    }

    public record TransformConfig(String name, Settings options) {}

    /** Where the metrics and health endpoints listen; port 0 takes a free one. */
    public record Metrics(String host, int port) {}

    /** @throws UsageError if the file is missing or wrong */
    public static FeedConfig load(Path file) {
        return FeedConfigReader.read(file);
    }

    public boolean hasTargets() {
        return mode != Mode.INFERENCE;
    }

    /** What this task and mode really do with a row that is too long. */
    public Overflow overflow() {
        return rules.overflow();
    }

    /** Whether the feed reads this sentence field or column at all. */
    public boolean reads(String field) {
        return field.equals(Field.ID.name())
                || (field.equals(Field.SOURCE.name())
                        && !(sources.isEmpty() && stages.mix().isEmpty()))
                || (field.equals(Field.COLUMNS.name()) && !columns.isEmpty())
                || columns.contains(field)
                || require.contains(field)
                || takes(field);
    }

    /** Whether the task itself reads a field of this name, or takes the name for one of its fields. */
    public boolean takes(String name) {
        return rules.otherNames().contains(name)
                || rules.read().stream().anyMatch(read -> read.name().equals(name));
    }

    /** What a sentence must have: one field or column of each list. The task's input comes first. */
    public List<List<String>> needs() {
        List<List<String>> needs = new ArrayList<>();
        needs.add(rules.choices(rules.fields(TaskRules.Role.INPUT)));
        Stream.concat(
                        rules.fields(TaskRules.Role.TARGET).stream()
                                .filter(field -> hasTargets())
                                .map(field -> rules.choices(List.of(field))),
                        Stream.concat(require.stream(), columns.stream()).map(List::of))
                .distinct()
                .forEach(needs::add);
        return needs;
    }

    /** The first of each of the {@link #needs()}. */
    public List<String> neededFields() {
        return needs().stream().map(choices -> choices.get(0)).distinct().toList();
    }

    /** Whether a label that is posted as a number is a place in the list. */
    public boolean numberedLabels() {
        return settings.get("numbered-labels").bool(false);
    }

    public @Nullable String ignoreTag() {
        return settings.get("ignore-tag").optional(Settings::string);
    }

    /** What a browser must give to see texts on the page. Only commands that serve it need its variable set. */
    public @Nullable String pageToken() {
        return settings.get("metrics").get("token").optional(setting -> {
            String token =
                    new ClientSettings(Map.of("token", setting)).resolve().getOrDefault("token", "");
            if (!token.matches("[!-~]{16,1000}")) {
                throw setting.error("use 16 to 1,000 ASCII characters without spaces, as from 'openssl rand -hex 16'");
            }
            return token;
        });
    }

    public Vocabularies vocabularies() {
        Settings section = settings.get("vocabularies");
        return new Vocabularies(
                section.get("words").optional(Settings::path),
                section.get("shapes").optional(Settings::path),
                section.get("relations").optional(Settings::path),
                section.get("source").optional(Settings::path),
                section.get("target").optional(Settings::path),
                section.get("features").items().stream().map(Settings::path).toList());
    }

    public Translation translation() {
        return Translation.read(settings);
    }
}
