package batchfeed.vocabulary;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** What a corpus holds for one list. */
public final class Tally {
    // "O" first and numbers by value, so that the usual labels get the ids that people expect.
    private static final Comparator<String> BY_NAME = Comparator.comparing((String item) -> !item.equals("O"))
            .thenComparing(item -> StringUtils.isNumeric(item) ? item.length() : Integer.MAX_VALUE)
            .thenComparing(Comparator.naturalOrder());

    private final Set<String> required = new HashSet<>();
    private final Map<String, Long> counts = new HashMap<>();

    /** Adds an item that may be left out for being rare. */
    public void count(String item) {
        counts.merge(item, 1L, Long::sum);
    }

    /** Adds an item that the list must have, however rare. */
    public void require(String item) {
        required.add(item);
    }

    public boolean isEmpty() {
        return required.isEmpty() && counts.isEmpty();
    }

    public Stream<String> required() {
        return required.stream().sorted(BY_NAME);
    }

    /** The commonest first. */
    public Stream<String> counted() {
        return counts.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
                .map(Map.Entry::getKey);
    }

    public long occurrences(String item) {
        return counts.getOrDefault(item, 0L);
    }

    public long occurrences() {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }
}
