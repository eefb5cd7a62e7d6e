package batchfeed.config;

import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What happens to sentences before their window, and what is mixed into it. A stage that is null or empty is off. */
public record Stages(
        List<InputTopic> inputs,
        @Nullable Join join,
        List<HeldOut> holdout,
        @Nullable Dedupe dedupe,
        List<Pool> mix) {
    /** The pool of the feed's own past. Any other pool is named after the source that fills it. */
    public static final String REPLAY = "replay";

    static final List<String> KEYS = List.of("inputs", "join", "holdout", "dedupe", "mix");

    private static final int MOST_KEPT = 1_000_000_000;

    /**
     * @param source that of all its sentences, whatever they say themselves
     * @param context the registry's context in which its schema ids count
     */
    public record InputTopic(
            String topic,
            FeedConfig.Input input,
            Map<String, String> fields,
            @Nullable String source,
            @Nullable String context) {}

    public record Join(Duration patience, Sentence defaults) {}

    /** @param settings its place in the config, which may name its {@code format} */
    public record HeldOut(Path file, Map<String, String> fields, Settings settings) {}

    public record Dedupe(Match match, Duration within) {}

    public record Pool(String name, double share, int keep, Balance balance) {}

    public enum Match {
        EXACT,
        NORMALIZED
    }

    public enum Balance {
        NONE,
        LABEL,
        SOURCE
    }

    public boolean anyIsOn() {
        return !inputs.isEmpty() || join != null || !holdout.isEmpty() || dedupe != null || !mix.isEmpty();
    }

    public Map<String, Double> shares() {
        Map<String, Double> shares = new LinkedHashMap<>();
        mix.forEach(pool -> shares.put(pool.name(), pool.share()));
        return shares;
    }

    /** Whether these leave the fresh sentences a part, also after rounding. */
    public static boolean leaveRoom(Collection<Double> shares) {
        return shares.stream().allMatch(share -> share >= 0)
                && shares.stream().mapToDouble(Double::doubleValue).sum() < 1 - 1e-9;
    }

    static Stages read(Settings root, TaskRules rules, List<String> columns) {
        Stages stages = new Stages(
                root.get("inputs").items().stream()
                        .map(input -> input(input, columns))
                        .toList(),
                joins(root) ? join(options(root.get("join")), columns) : null,
                (root.get("holdout").isList() || !root.get("holdout").isPresent()
                                ? root.get("holdout").items()
                                : List.of(root.get("holdout")))
                        .stream().map(file -> heldOut(file, columns)).toList(),
                isOn(root, "dedupe") ? dedupe(options(root.get("dedupe"))) : null,
                root.get("mix").entries().entrySet().stream()
                        .map(pool -> pool(pool.getKey(), pool.getValue(), rules))
                        .toList());
        if (!leaveRoom(stages.shares().values())) {
            throw root.get("mix")
                    .error("the shares must sum to under 100%, since the fresh sentences have the rest; lower one");
        }
        return stages;
    }

    /** Whether the config turns the join on. */
    public static boolean joins(Settings root) {
        return isOn(root, "join");
    }

    /** Naming the key is enough, and so is {@code true}. */
    private static boolean isOn(Settings root, String key) {
        return root.entries().containsKey(key)
                && (root.get(key).isMapping() || root.get(key).bool(true));
    }

    private static Settings options(Settings value) {
        return value.isMapping() ? value : value.withoutValue();
    }

    private static InputTopic input(Settings value, List<String> columns) {
        Settings input = options(value).allow("topic", "input", "fields", "source", "context");
        return new InputTopic(
                Topics.readName(value.isMapping() ? input.get("topic") : value, 249),
                input.get("input").choice(FeedConfig.Input.AVRO),
                FeedConfigReader.fieldNames(input.get("fields"), columns),
                input.get("source").optional(Settings::string),
                input.get("context").optional(Settings::string));
    }

    private static Join join(Settings join, List<String> columns) {
        Settings defaults = join.allow("wait", "defaults").get("defaults");
        defaults.allow(Stream.concat(Sentence.FIELDS.stream().skip(1), columns.stream())
                .toArray(String[]::new));
        ObjectNode values = JsonNodeFactory.instance.objectNode();
        defaults.entries().forEach((field, value) -> {
            if (value.isList()) {
                value.strings().forEach(values.putArray(field)::add);
            } else {
                values.put(field, value.string());
            }
        });
        try {
            return new Join(
                    requireNonNullElse(join.get("wait").optional(Settings::duration), Duration.ofHours(24)),
                    new SentenceJson(field -> field, field -> true, columns).read(values));
        } catch (BadSentence e) {
            throw defaults.error(e.getMessage());
        }
    }

    private static HeldOut heldOut(Settings value, List<String> columns) {
        Settings file = options(value)
                .allow(
                        "file",
                        "fields",
                        "format",
                        "columns",
                        "no-quotes",
                        "sentence-column",
                        "word-column",
                        "comments");
        return new HeldOut(
                (value.isMapping() ? file.get("file") : value).path(),
                FeedConfigReader.fieldNames(file.get("fields"), columns),
                file);
    }

    private static Dedupe dedupe(Settings dedupe) {
        return new Dedupe(
                dedupe.allow("match", "within").get("match").choice(Match.EXACT),
                requireNonNullElse(dedupe.get("within").optional(Settings::duration), Duration.ofDays(30)));
    }

    private static Pool pool(String name, Settings value, TaskRules rules) {
        Settings pool = options(value).allow("share", "keep", "balance");
        if (List.of("share", "keep", "balance").contains(name)) {
            throw value.error("this key belongs to a pool, as in mix: {replay: {share: 30%}}");
        }
        Balance balance = pool.get("balance").choice(Balance.NONE);
        if (balance == Balance.LABEL && !rules.read().contains(Field.LABEL)) {
            throw pool.get("balance")
                    .error("this feed's sentences have no single label; use 'balance: source', or remove the key");
        }
        return new Pool(
                name,
                share(value.isMapping() ? pool.get("share") : value),
                pool.get("keep").integer(1_000_000, 1, MOST_KEPT),
                balance);
    }

    private static double share(Settings value) {
        Matcher parts =
                Pattern.compile("(\\d{1,3}(?:\\.\\d{0,9})?|\\.\\d{1,9}) ?(%?)").matcher(value.string(""));
        double share = parts.matches()
                ? new BigDecimal(parts.group(1))
                        .movePointLeft(2 * parts.group(2).length())
                        .doubleValue()
                : 1;
        if (share >= 1) {
            throw value.error("expected a share under 100%, written as 30% or 0.3"
                    + (value.isPresent() ? ", not " + Wording.quote(value.string()) : ""));
        }
        return share;
    }
}
