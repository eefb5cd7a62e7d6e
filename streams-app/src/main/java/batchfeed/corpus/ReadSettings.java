package batchfeed.corpus;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.record.Field;
import batchfeed.record.JoinedField;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import batchfeed.record.SideJson;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * How to read every file of a corpus.
 *
 * @param fields the files' own name for a sentence field; an empty name leaves the field out
 */
public record ReadSettings(Map<String, String> fields, ColumnOptions columns, boolean skipBad, Wanted wanted) {

    /**
     * What the feed wants of a record.
     *
     * @param needs one field of each list, the input's first; empty if there is no feed
     * @param reads whether the feed reads a field
     * @param halves whether an id and some of the fields will do
     * @param names the config's own for the fields
     * @param isWholeFeed whether this is all that a feed reads, so that the rest of a record is lost
     */
    public record Wanted(
            List<List<String>> needs,
            Predicate<String> reads,
            List<String> columns,
            boolean halves,
            Map<String, String> names,
            boolean isWholeFeed) {
        public static final Wanted WITHOUT_FEED = new Wanted(
                List.of(),
                name -> Field.named(name)
                        .filter(field -> field.isAlwaysTaken() || field.type().isJson())
                        .isPresent(),
                List.of(),
                false);

        /** For a reader that wants only some fields. */
        public Wanted(List<List<String>> needs, Predicate<String> reads, List<String> columns, boolean halves) {
            this(needs, reads, columns, halves, Map.of(), false);
        }

        public static Wanted by(FeedConfig config) {
            return new Wanted(
                    config.needs(),
                    config::reads,
                    config.columns(),
                    config.stages().join() != null,
                    config.fields(),
                    true);
        }
    }

    /** The fields that hold a sentence's body: any one of them will do. */
    List<String> bodyFields() {
        return wanted.needs().isEmpty()
                ? List.of("text", "words", "segments", "messages")
                : wanted.needs().get(0);
    }

    boolean needs(Field<?> field) {
        return wanted.needs().stream().anyMatch(choices -> choices.get(0).equals(field.name()));
    }

    /** Every field and column that a record may have. */
    List<String> names() {
        return Stream.concat(Sentence.FIELDS.stream(), wanted.columns().stream())
                .filter(name -> !name.equals(Field.COLUMNS.name()))
                .distinct()
                .toList();
    }

    boolean isHalf(Collection<String> present) {
        return wanted.halves()
                && present.contains(Field.ID.name())
                && wanted.needs().stream().anyMatch(choices -> !Collections.disjoint(choices, present));
    }

    /** The needed fields that are not among these. */
    List<String> missingFrom(Collection<String> present) {
        return isHalf(present)
                ? List.of()
                : Stream.concat(Stream.of(bodyFields()), wanted.needs().stream().skip(1))
                        .filter(choices -> Collections.disjoint(choices, present))
                        .map(choices -> choices.get(0))
                        .distinct()
                        .toList();
    }

    /** Tells the user of a file that will not be batched on its own. */
    void noteHalves(String file, Collection<String> present, Consumer<String> notices) {
        List<String> lacking = wanted.needs().stream()
                .filter(choices -> Collections.disjoint(choices, present))
                .map(choices -> choices.get(0))
                .toList();
        if (!lacking.isEmpty()) {
            notices.accept(file + ": its first records have no " + String.join(" or ", lacking)
                    + ", so each is a partial record, and waits in the join for another with its id");
        }
    }

    /** The fields that the user has given a name for. */
    List<String> mappedFields() {
        return fields.keySet().stream().filter(field -> nameOf(field) != null).toList();
    }

    /** What the files call a field; null if it is left out, or if its name was given to another field. */
    @Nullable
    String nameOf(String field) {
        String name = fields.get(field);
        if (name != null) {
            return name.isEmpty() ? null : name;
        }
        return fields.values().stream().anyMatch(field::equalsIgnoreCase) ? null : field;
    }

    /** Other names that serve for the fields of which the user has said nothing. */
    Map<String, String> fallbacks() {
        Map<String, String> names = new LinkedHashMap<>(wanted.names());
        if (columns.sentenceColumn() != null) {
            names.putAll(Map.of("words", "word", "tags", "tag", "heads", "head", "relations", "relation"));
        }
        names.entrySet()
                .removeIf(entry -> fields.containsKey(entry.getKey())
                        || nameOf(entry.getKey()) == null
                        || fields.containsValue(entry.getValue()));
        return names;
    }

    /** The names and patterns that may give a field, the preferred one first. */
    List<String> sourcesOf(String field) {
        String name = nameOf(field);
        String other = fallbacks().get(field);
        if (name == null || other == null) {
            return Stream.ofNullable(name).toList();
        }
        return JoinedField.of(other) == null ? List.of(name, other) : List.of(other, name);
    }

    /** What the task's library calls the field. A record may have several of them. */
    List<String> otherNamesOf(String field) {
        return SideJson.otherNames(field, this::nameOf, this::isTaken);
    }

    /** Whether the sentence has the field, as itself or as the messages that the task takes for it. */
    boolean isIn(Sentence sentence, String name) {
        return sentence.has(name)
                || (isTaken("prompt")
                        && Field.named(name)
                                .map(field -> sentence.get(field.asMessages()))
                                .isPresent());
    }

    /** Whether a record's key of this name may be looked at. */
    Predicate<String> keys() {
        Set<String> outermost = new HashSet<>(json().keys());
        fallbacks().values().stream()
                .flatMap(name -> JoinedField.namesIn(name).stream())
                .forEach(name -> outermost.add(StringUtils.substringBefore(name, '.')));
        return key -> outermost.contains(StringUtils.substringBefore(key, '.'));
    }

    /** Whether a text under this name is put to use, or the user has said what becomes of it. */
    boolean takes(String name) {
        return fields.containsKey(name)
                || (isTaken("prompt")
                        && name.contains(".")
                        && takes(StringUtils.substringBefore(name, '.'))) // A lone message.
                || names().stream()
                        .filter(field -> minds(field) || isCarried(field))
                        .flatMap(field -> Stream.concat(sourcesOf(field).stream(), otherNamesOf(field).stream()))
                        .anyMatch(source -> JoinedField.namesIn(source).contains(name));
    }

    /** Tells the user of each {@code --field} whose text the task would drop. */
    void noteIgnoredOptions(Consumer<String> notices) {
        for (String field : wanted.isWholeFeed() ? mappedFields() : List.<String>of()) {
            if (!wanted.reads().test(field) && !isCarried(field)) {
                notices.accept(
                        "this feed never reads " + field + ", so " + Wording.quote(fields.getOrDefault(field, ""))
                                + " is left out of its batches; to add it to the text, join the two, as in --field 'text={"
                                + fields.getOrDefault("text", "text") + "}\\n\\n{" + fields.get(field) + "}'");
            }
        }
    }

    /** Ids, labels and the like are posted for any task, and nobody expects them among its tokens. */
    private static boolean isCarried(String field) {
        return Field.named(field).filter(known -> known.type().isLanguage()).isEmpty();
    }

    /** Whether a malformed value of this field can spoil a sentence. A task does not mind what it never reads. */
    boolean minds(String field) {
        return wanted.reads().test(field) || fields.containsKey(field);
    }

    SentenceJson json() {
        return new SentenceJson(this::nameOf, this::minds, wanted.columns(), SideJson.of(this::nameOf, this::isTaken));
    }

    private boolean isTaken(String name) {
        return wanted.reads().test(name) && !wanted.columns().contains(name);
    }
}
