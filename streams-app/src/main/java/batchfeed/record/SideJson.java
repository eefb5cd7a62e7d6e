package batchfeed.record;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the texts of the tasks that compare them, in the forms that TRL's and sentence-transformers' data sets have: under
 * those libraries' names, and each as a text or as a list of messages. Python's _sides.py does the same. Safe on many threads.
 */
public final class SideJson {
    private static final String NEGATIVE = "negative";
    private static final List<String> INPUT_NAMES = List.of("prompt", "anchor");
    private static final Map<String, List<String>> OTHER_NAMES = Map.of(
            Field.TEXT.name(), INPUT_NAMES,
            Field.TARGET.name(), List.of("completion", "positive"),
            Field.NEGATIVES.name(), List.of(NEGATIVE));

    /** One past the limit, so that a record with more is refused. */
    private static final List<String> NUMBERED_NEGATIVES = IntStream.rangeClosed(1, Limits.NEGATIVES + 1)
            .mapToObj(number -> NEGATIVE + "_" + number)
            .toList();

    // An answer may well be JSON, so a string is taken for messages only if it has their keys.
    private static final Pattern MESSAGES = Pattern.compile("(?s)\\s*+\\[\\s*+['\"]?\\{"
            + "((?=.*?['\"]role\\\\?['\"]\\s*+:)(?=.*?['\"](content|tool_calls)\\\\?['\"]\\s*+:)"
            + "|(?=.*?['\"]from\\\\?['\"]\\s*+:\\s*+\\\\?['\"](human|gpt|system)))");
    private static final Pattern TEXTS = Pattern.compile("(?s)\\s*+\\[\\s*+(['\"].*['\"]\\s*+)?]\\s*+");

    /** For each field that the task reads, the keys that may hold it, the preferred one first. */
    private final Map<Field<?>, List<SentenceJson.Key>> keys = new LinkedHashMap<>();

    private final boolean takesMessages;

    private SideJson(Function<String, @Nullable String> nameOf, Predicate<String> reads) {
        takesMessages = reads.test(Field.MESSAGES.name());
        for (Field<?> field : Field.ALL) {
            String own = nameOf.apply(field.name());
            if (own != null && isSide(field) && reads.test(field.name())) {
                keys.put(
                        field,
                        Stream.concat(otherNames(field.name(), nameOf, reads).stream(), Stream.of(own))
                                .map(name -> SentenceJson.Key.of(name, true))
                                .toList());
            }
        }
    }

    /**
     * Null for a task that takes no other names.
     *
     * @param reads whether the task reads a field, or takes one of the other names
     */
    public static @Nullable SideJson of(Function<String, @Nullable String> nameOf, Predicate<String> reads) {
        return INPUT_NAMES.stream().anyMatch(reads) ? new SideJson(nameOf, reads) : null;
    }

    /** What else a record may call a field, unless the user has named the field or given that name to another. */
    public static List<String> otherNames(
            String field, Function<String, @Nullable String> nameOf, Predicate<String> reads) {
        return OTHER_NAMES.getOrDefault(field, List.of()).stream()
                .filter(name -> field.equals(nameOf.apply(field)) && reads.test(name))
                .flatMap(name -> Stream.concat(
                        Stream.of(name), name.equals(NEGATIVE) ? NUMBERED_NEGATIVES.stream() : Stream.of()))
                .filter(name -> nameOf.apply(name) != null)
                .toList();
    }

    private static boolean isSide(Field<?> field) {
        return field.since() > 2 || field.equals(Field.TEXT) || field.equals(Field.TARGET);
    }

    boolean reads(Field<?> field) {
        return keys.containsKey(field);
    }

    Stream<String> names() {
        return Stream.concat(
                keys.values().stream().flatMap(List::stream).map(SentenceJson.Key::name),
                Stream.of(ConversationJson.SHARE_GPT).filter(name -> takesMessages));
    }

    /** Adds its fields to a sentence's values, by their places. */
    void read(JsonNode record, @Nullable Object[] values) {
        Map<Field<?>, JsonNode> lists = new LinkedHashMap<>();
        keys.forEach((field, names) -> {
            if (field.type() == Field.Type.TEXTS) {
                values[field.place()] = texts(names, record);
                return;
            }
            for (SentenceJson.Key key : names) {
                JsonNode value = key.in(record);
                if (value == null) {
                    continue;
                }
                if (field.type().isJson()) {
                    lists.putIfAbsent(field, value);
                } else if (takesMessages && isMessages(value)) {
                    lists.put(
                            field.asMessages(),
                            value.isObject()
                                    ? JsonNodeFactory.instance.arrayNode().add(value)
                                    : value);
                } else {
                    values[field.place()] = SentenceJson.string(key.name(), value);
                }
                return;
            }
        });
        if (takesMessages
                && values[Field.TEXT.place()] == null
                && isMessages(record.path(ConversationJson.SHARE_GPT))) {
            lists.putIfAbsent(Field.MESSAGES, record.get(ConversationJson.SHARE_GPT));
        }
        ConversationJson.store(lists, (field, stored) -> values[field.place()] = stored);
    }

    private static boolean isMessages(JsonNode value) {
        return value.isContainerNode()
                || (value.isTextual() && MESSAGES.matcher(value.asText()).lookingAt());
    }

    /** Those of all the keys. A table's cell may hold a list as JSON or Python prints it, and is blank for none. */
    private static @Nullable List<String> texts(List<SentenceJson.Key> names, JsonNode record) {
        List<String> texts = new ArrayList<>();
        for (SentenceJson.Key key : names) {
            JsonNode value = key.in(record);
            if (value != null
                    && value.isTextual()
                    && TEXTS.matcher(value.asText()).matches()) {
                value = ConversationJson.list(key.name(), value.asText());
            }
            if (value != null && value.isArray()) {
                value.forEach(item -> texts.add(SentenceJson.string(key.name(), item)));
            } else if (value != null && !(value.isTextual() && value.asText().isBlank())) {
                texts.add(SentenceJson.string(key.name(), value));
            }
        }
        return texts.isEmpty() ? null : texts;
    }
}
