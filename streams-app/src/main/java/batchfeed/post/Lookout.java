package batchfeed.post;

import batchfeed.config.Topics;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.meta.FeedDescription;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Warns of what the feed will make of a post, as far as its description tells. Each kind of warning comes once. */
public final class Lookout implements Consumer<Sentence> {
    // A mistake in the options shows early, so only the beginning is judged.
    private static final int FIRST = 1000;
    private static final String UNKNOWN_LABEL = "unknown-label";

    private final Cluster cluster;
    private final Topics topics;
    private final FeedDescription feed;
    private final Consumer<String> notices;
    private final List<List<String>> needs;
    private final Set<String> warned = new HashSet<>();
    private KnownLabels labels;
    private boolean watchesTargets;
    private boolean sawTarget;
    private boolean sawNoTarget;
    private long count;

    public Lookout(Cluster cluster, Topics topics, FeedDescription feed, Consumer<String> notices) {
        this.cluster = cluster;
        this.topics = topics;
        this.feed = feed;
        this.notices = notices;
        labels = new KnownLabels(feed, feed.labels());
        needs = Stream.concat(feed.needs().stream(), feed.columns().stream().map(List::of))
                .toList();
        String target = Field.TARGET.name();
        watchesTargets = feed.reads().contains(target)
                && needs.stream().noneMatch(need -> need.contains(target))
                && !feed.join();
    }

    @Override
    public void accept(Sentence sentence) {
        if (++count <= FIRST) {
            checkFields(sentence);
            checkLabels(sentence);
        }
        if (watchesTargets && sentence.segments() == null && sentence.get(Field.MESSAGES) == null) {
            checkTarget(sentence.target() != null);
        }
    }

    private void checkFields(Sentence sentence) {
        if (feed.join() && sentence.id() != null) {
            return;
        }
        for (List<String> need : needs) {
            if (need.stream().noneMatch(name -> has(sentence, name))) {
                warn(
                        "missing-field",
                        "has no " + need.get(0) + ", so the feed will reject it and any like it; if the"
                                + " field has another name, add --field " + need.get(0) + "=NAME");
            }
        }
    }

    private static boolean has(Sentence sentence, String name) {
        Map<String, Double> columns = sentence.get(Field.COLUMNS);
        return (columns != null && columns.containsKey(name))
                || Field.named(name)
                        .filter(field -> sentence.get(field) != null)
                        .isPresent();
    }

    private void checkLabels(Sentence sentence) {
        // It may have been added since the last look.
        if (!warned.contains(UNKNOWN_LABEL) && labels.firstUnknownIn(sentence).isPresent()) {
            labels = KnownLabels.read(cluster, topics, feed);
        }
        labels.firstUnknownIn(sentence)
                .ifPresent(label -> warn(
                        UNKNOWN_LABEL,
                        "has the label " + Wording.quote(label)
                                + ", which the feed lacks, so the feed will reject it and any like it"
                                + labels.adviceOn(label, !feed.labelFields().isEmpty())));
    }

    private void checkTarget(boolean hasTarget) {
        sawTarget |= hasTarget;
        sawNoTarget |= !hasTarget;
        if (sawTarget && sawNoTarget) {
            watchesTargets = false;
            notices.accept("only some sentences have a target (sentence " + Wording.number(count)
                    + " is the first to differ); of those that have none, the whole text is learned");
        }
    }

    private void warn(String kind, String message) {
        if (warned.add(kind)) {
            notices.accept("sentence " + Wording.number(count) + " " + message);
        }
    }
}
