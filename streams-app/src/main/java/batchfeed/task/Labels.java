package batchfeed.task;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.LabelNumbers;
import batchfeed.record.Reason;
import batchfeed.vocabulary.Vocabulary;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A feed's labels. More can be added while it runs, and every id keeps its meaning. Safe on many threads. */
public final class Labels {
    private final boolean numbered;
    private volatile @Nullable Vocabulary list;

    /** @param list null for a task or mode that has none */
    Labels(@Nullable Vocabulary list) {
        this(list, false);
    }

    private Labels(@Nullable Vocabulary list, boolean numbered) {
        this.list = list;
        this.numbered = numbered;
    }

    /** The config's. */
    static Labels of(FeedConfig config) {
        Labels labels =
                new Labels(config.labels() == null ? null : Vocabulary.ofLabels(config), config.numberedLabels());
        List<String> names = labels.names();
        for (int place = 0; labels.numbered && place < names.size(); place++) {
            String name = names.get(place);
            if (LabelNumbers.isNumber(name) && !LabelNumbers.plain(name).equals(Integer.toString(place))) {
                throw config.settings()
                        .get("numbered-labels")
                        .error("the label " + Wording.quote(name) + " is at place " + place
                                + ", so that number could mean either; give the labels names that are not numbers");
            }
        }
        return labels;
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
        Vocabulary now = requireNonNull(list);
        int id = now.id(name);
        if (id == Vocabulary.ABSENT) {
            id = now.id(LabelNumbers.meant(name, now.items(), label -> now.id(label) != Vocabulary.ABSENT, numbered));
        }
        if (id == Vocabulary.ABSENT) {
            throw unknown(name, kind);
        }
        return id;
    }

    private BadSentence unknown(String name, String kind) {
        boolean isNone = LabelNumbers.plain(name).equals(LabelNumbers.NONE);
        if (numbered && isNone && kind.equals("label")) {
            return new BadSentence(Reason.MISSING_FIELD, "its label is -1, which means that it has none");
        }
        String message = "the " + kind + " " + Wording.quote(name) + " is not among the feed's labels";
        if (LabelNumbers.isNumber(name) && !isNone && !kind.equals("relation")) {
            message += numbered
                    ? ", whose numbers go from 0 to " + (names().size() - 1)
                    : names().stream().anyMatch(LabelNumbers::isNumber) ? "" : "; " + LabelNumbers.ADVICE;
        }
        return new BadSentence(Reason.UNKNOWN_LABEL, message);
    }
}
