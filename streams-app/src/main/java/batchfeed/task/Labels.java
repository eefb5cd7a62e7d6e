package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.vocabulary.Vocabulary;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A feed's labels. More can be added while it runs, and every id keeps its meaning. Safe on many threads. */
public final class Labels {
    private volatile @Nullable Vocabulary list;

    /** @param list null for a task or mode that has none */
    Labels(@Nullable Vocabulary list) {
        this.list = list;
    }

    public List<String> names() {
        Vocabulary now = list;
        return now == null ? List.of() : now.items();
    }

    /** Appends those that it lacks. */
    public synchronized void add(List<String> more) {
        list = requireNonNull(list).with(more);
    }

    String name(int id) {
        return requireNonNull(list).item(id);
    }

    /** @throws BadSentence if the name is unknown */
    int id(String name, String kind) {
        int id = requireNonNull(list).id(name);
        if (id == Vocabulary.ABSENT) {
            throw new BadSentence(
                    Reason.UNKNOWN_LABEL, "the " + kind + " " + Wording.quote(name) + " is not in the feed's list");
        }
        return id;
    }
}
