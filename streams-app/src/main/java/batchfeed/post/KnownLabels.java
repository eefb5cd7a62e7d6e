package batchfeed.post;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import batchfeed.meta.AddedLabels;
import batchfeed.meta.FeedDescription;
import batchfeed.record.Field;
import batchfeed.record.LabelNumbers;
import batchfeed.record.Sentence;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A feed's labels at one moment, and how a sentence fits them. */
final class KnownLabels {
    private final List<String> names;
    private final List<String> ignored;
    private final boolean numbered;
    private final List<Field<?>> fields;
    private final Map<String, Integer> ids = new HashMap<>();

    KnownLabels(FeedDescription feed, List<String> names) {
        this.names = names;
        names.forEach(name -> ids.put(name, ids.size()));
        ignored = feed.ignoredLabels();
        numbered = feed.numberedLabels();
        // The labels of a multi-label feed are looked up too, though they cannot grow.
        fields = (feed.labelFields().isEmpty()
                        ? feed.reads().stream().filter(Field.LABELS.name()::equals)
                        : feed.labelFields().stream())
                .map(Field::named)
                .<Field<?>>flatMap(Optional::stream)
                .toList();
    }

    /** With those that were added live. */
    static KnownLabels read(Cluster cluster, Topics topics, FeedDescription feed) {
        return new KnownLabels(feed, new AddedLabels(cluster, topics).after(feed.labels()));
    }

    List<String> names() {
        return names;
    }

    Optional<String> firstUnknownIn(Sentence sentence) {
        return labelsOf(sentence).filter(label -> !ids.containsKey(label)).findFirst();
    }

    /** What may mend an unknown label, beginning with a semicolon; empty if nothing does. */
    String adviceOn(String unknown, boolean canGrow) {
        if (LabelNumbers.isNumber(unknown) && names.stream().noneMatch(LabelNumbers::isNumber)) {
            return numbered ? "" : "; " + LabelNumbers.ADVICE;
        }
        return canGrow ? "; 'batchfeed labels --add' adds a label and retries its sentences" : "";
    }

    /** How many of the first labels hold all of the sentence's; more than there are, if they don't. */
    int neededBy(Sentence sentence) {
        return 1
                + labelsOf(sentence)
                        .mapToInt(label -> ids.getOrDefault(label, ids.size()))
                        .max()
                        .orElse(ids.size());
    }

    private Stream<String> labelsOf(Sentence sentence) {
        return fields.stream()
                .<Object>flatMap(field -> Stream.ofNullable(sentence.get(field)))
                .<Object>flatMap(value -> value instanceof List<?> list ? list.stream() : Stream.of(value))
                .map(label -> LabelNumbers.meant(label.toString(), names, ids::containsKey, numbered))
                .filter(label -> !ignored.contains(label));
    }
}
