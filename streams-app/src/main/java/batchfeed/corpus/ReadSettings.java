package batchfeed.corpus;

import batchfeed.config.FeedConfig;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to read every file of a corpus.
 *
 * @param fields the files' own name for a sentence field; an empty name leaves the field out
 * @param tagColumn a column's number from 1, or its name in CoNLL-U
 * @param quotes whether quotation marks in a table quote, rather than being text
 */
public record ReadSettings(
        Map<String, String> fields, @Nullable String tagColumn, boolean quotes, boolean skipBad, Wanted wanted) {

    /**
     * What the feed wants of a record.
     *
     * @param needs one field of each list, the input's first; empty if there is no feed
     * @param reads whether the feed reads a field
     * @param halves whether an id and some of the fields will do
     */
    public record Wanted(List<List<String>> needs, Predicate<String> reads, List<String> columns, boolean halves) {
        public static final Wanted WITHOUT_FEED = new Wanted(
                List.of(),
                name -> Field.named(name).filter(Field::isAlwaysTaken).isPresent(),
                List.of(),
                false);

        public static Wanted by(FeedConfig config) {
            return new Wanted(
                    config.needs(),
                    config::reads,
                    config.columns(),
                    config.stages().join() != null);
        }
    }

    /** The fields that hold a sentence's body: any one of them will do. */
    List<String> bodyFields() {
        return wanted.needs().isEmpty()
                ? List.of("text", "words", "segments")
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
                    + ", so each waits for the other half with its id");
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

    /** Whether a malformed value of this field can spoil a sentence. A task does not mind what it never reads. */
    boolean minds(String field) {
        return wanted.reads().test(field) || fields.containsKey(field);
    }

    SentenceJson json() {
        return new SentenceJson(this::nameOf, this::minds, wanted.columns());
    }
}
