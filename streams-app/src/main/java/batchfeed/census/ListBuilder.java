package batchfeed.census;

import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.error.UsageError;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.LabelNumbers;
import batchfeed.record.Sentence;
import batchfeed.task.TaskType;
import batchfeed.transform.Transforms;
import batchfeed.vocabulary.Census;
import batchfeed.vocabulary.ListFile;
import batchfeed.vocabulary.ListForm;
import batchfeed.vocabulary.Tally;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a corpus's sentences, and then writes the config's lists. The same sentences give the same lists in any order. */
public final class ListBuilder {
    /** What to do with a list that exists. */
    public enum Existing {
        KEEP,
        EXTEND,
        REPLACE
    }

    /**
     * @param only the keys of the lists to build; empty for all
     * @param maxSize the most ids in a list of words, special tokens included
     */
    public record Options(Existing existing, List<String> only, long minCount, int maxSize) {}

    /**
     * @param size the ids in the list now
     * @param added the lines that are new
     * @param coverage the share of the corpus's words that it has; null for a list that leaves nothing out
     */
    public record Written(
            Path file, int size, int added, @Nullable Double coverage) {}

    private record Draft(ListFile list, List<String> lines, Written written) {}

    private final FeedConfig config;
    private final Options options;
    private final Consumer<String> notices;
    private final Census census;
    private final List<ListFile> lists;
    private final Transforms transforms;
    private final Random random = new Random(0);
    private long counted;
    private long rejected;
    private String firstRejection = "";

    /** @throws UsageError if there is no list to write */
    public ListBuilder(FeedConfig config, Options options, Consumer<String> notices) {
        this.config = config;
        this.options = options;
        this.notices = notices;
        census = new Census();
        TaskType.of(config).count(config, census);
        lists = writable(chosen(census.lists()));
        transforms = Transforms.load(config, false);
    }

    public void add(Sentence sentence) {
        try {
            census.add(transforms.apply(sentence, random));
            counted++;
        } catch (BadSentence e) {
            if (rejected++ == 0) {
                firstRejection = e.getMessage();
            }
        }
    }

    /** Writes nothing unless every list can be made. */
    public List<Written> write() {
        if (rejected > 0) {
            notices.accept("left out " + Wording.count(rejected, "sentence")
                    + " that the feed would reject; the first: " + firstRejection);
        }
        if (counted == 0) {
            throw new Failure("there are no sentences to build vocabularies from");
        }
        List<Draft> drafts = new ArrayList<>();
        for (ListFile list : lists) {
            if (list.tally().isEmpty()) {
                notices.accept(list.path() + " was not written: the corpus has nothing for it");
            } else {
                drafts.add(draft(list));
            }
        }
        for (Draft draft : drafts) {
            if (options.existing() != Existing.EXTEND || draft.written().added() > 0) {
                draft.list().replace(draft.lines());
            }
        }
        return drafts.stream().map(Draft::written).toList();
    }

    private List<ListFile> chosen(List<ListFile> named) {
        if (named.isEmpty()) {
            throw new UsageError("this config names no vocabulary or label file for vocab to write"
                    + (config.labels() == null ? "" : "; to have its labels found, give 'labels' a file's name"));
        }
        List<String> keys =
                named.stream().flatMap(list -> list.keys().stream()).distinct().toList();
        for (String key : options.only()) {
            if (!keys.contains(key)) {
                throw new UsageError("--only: the config has no vocabulary " + Wording.quote(key) + "; it has "
                        + String.join(", ", keys));
            }
        }
        return named.stream()
                .filter(list -> options.only().isEmpty() || !Collections.disjoint(list.keys(), options.only()))
                .toList();
    }

    private List<ListFile> writable(List<ListFile> chosen) {
        if (options.existing() != Existing.KEEP) {
            return chosen;
        }
        Map<Boolean, List<ListFile>> byAbsence = chosen.stream()
                .collect(Collectors.partitioningBy(list -> list.lines().isEmpty()));
        List<ListFile> absent = byAbsence.getOrDefault(true, List.of());
        String kept = byAbsence.getOrDefault(false, List.of()).stream()
                .map(list -> list.path().toString())
                .collect(Collectors.joining(", "));
        if (absent.isEmpty()) {
            throw new UsageError(
                    "not overwriting " + kept + "; --extend appends and keeps every id, and --force starts over");
        }
        if (!kept.isEmpty()) {
            notices.accept("leaving " + kept + " unchanged; --extend would append");
        }
        return absent;
    }

    private Draft draft(ListFile list) {
        ListForm form = list.form();
        Tally tally = list.tally();
        List<String> lines = options.existing() == Existing.EXTEND ? list.lines() : new ArrayList<>();
        List<String> before = lines.isEmpty() ? form.implied() : form.read(list.path(), config);
        Set<String> known = new HashSet<>(before);
        boolean isLabels = list.keys().contains("labels");
        if (isLabels) {
            before.forEach(label -> known.add(LabelNumbers.plain(label)));
        }
        List<String> added = new ArrayList<>();
        Stream.concat(form.specials().stream(), tally.required())
                .filter(item -> form.canHold(item) && known.add(item))
                .forEachOrdered(added::add);
        if (isLabels && added.contains(LabelNumbers.NONE)) {
            notices.accept(list.path() + " gains the label -1, which in many data sets means \"no label\";"
                    + " if it does here, remove that line");
        }
        List<String> words = tally.counted().toList();
        if (!words.isEmpty() && lines.isEmpty() && before.size() + added.size() > options.maxSize()) {
            throw new UsageError("--max-size must be at least " + (before.size() + added.size()) + ": " + list.path()
                    + " needs that many ids for what it cannot leave out");
        }
        for (String word : words) {
            if (tally.occurrences(word) < options.minCount() || before.size() + added.size() >= options.maxSize()) {
                break;
            }
            if (form.canHold(word) && known.add(word)) {
                added.add(word);
            }
        }
        noteUnfit(list, Stream.concat(tally.required(), words.stream()));
        lines.addAll(added);
        double covered = words.stream()
                .filter(known::contains)
                .mapToLong(tally::occurrences)
                .sum();
        Double coverage = words.isEmpty() ? null : covered / tally.occurrences();
        return new Draft(list, lines, new Written(list.path(), before.size() + added.size(), added.size(), coverage));
    }

    private void noteUnfit(ListFile list, Stream<String> items) {
        List<String> unfit = items.filter(item -> !list.form().canHold(item)).toList();
        if (!unfit.isEmpty()) {
            notices.accept(list.path() + " lacks " + Wording.count(unfit.size(), "item")
                    + " that a line of it cannot hold, such as " + Wording.quote(unfit.get(0)) + "; clean the corpus");
        }
    }
}
