package batchfeed.vocabulary;

import batchfeed.error.UsageError;
import batchfeed.record.BadSentence;
import batchfeed.record.Sentence;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The vocabularies that a config names, and what its task counts into each. */
public final class Census {
    private final Map<Path, ListFile> lists = new LinkedHashMap<>();
    private final List<Consumer<Sentence>> counters = new ArrayList<>();

    public List<ListFile> lists() {
        return List.copyOf(lists.values());
    }

    /** Counters run in this order, so one that may reject a sentence comes first. */
    public void onEach(Consumer<Sentence> counter) {
        counters.add(counter);
    }

    /** @throws BadSentence before counting anything, if the sentence's features or the lengths of its lists are wrong */
    public void add(Sentence sentence) {
        counters.forEach(counter -> counter.accept(sentence));
    }

    /** The tally of the list in this file. With no file, one that goes nowhere. */
    public Tally list(String key, @Nullable Path file, ListForm form) {
        if (file == null) {
            return new Tally();
        }
        ListFile list = lists.computeIfAbsent(
                file.toAbsolutePath().normalize(),
                path -> new ListFile(file, form, new LinkedHashSet<>(), new Tally()));
        if (list.form() != form) {
            throw new UsageError(file + ": " + key + " and " + String.join(", ", list.keys())
                    + " cannot share a file; give each its own");
        }
        list.keys().add(key);
        return list.tally();
    }
}
