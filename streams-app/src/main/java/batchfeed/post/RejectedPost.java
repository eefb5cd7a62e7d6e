package batchfeed.post;

import static java.util.Objects.requireNonNullElse;

import batchfeed.config.FeedConfig;
import batchfeed.config.Topics;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.meta.ForgottenLog;
import batchfeed.protocol.Marker;
import batchfeed.protocol.Retry;
import batchfeed.protocol.Written;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Posts rejected sentences again: all that have not been tried, or only those that added labels now cover. One that
 * fails again is a new rejection. Python's _retry.py shares the position.
 */
public final class RejectedPost implements Post {
    private static final String KEY = "rejected";
    // These were rejected on purpose.
    private static final Set<String> LEFT_ALONE = Set.of(Reason.DUPLICATE.code(), Reason.HELD_OUT.code());

    /** Before {@code nextOffset}, each unknown-label that the first {@code labels} labels cover has been tried. */
    record LabelsTried(int labels, long nextOffset) {}

    /** @param nextOffset all before it has been tried */
    record Tried(int format, @Nullable String batchesTopicId, long nextOffset, List<LabelsTried> labelsTried)
            implements PostLog.Position {
        Tried {
            labelsTried = requireNonNullElse(labelsTried, List.of());
        }

        Tried allUpTo(long offset) {
            return new Tried(
                    format,
                    batchesTopicId,
                    offset,
                    labelsTried.stream()
                            .filter(each -> each.nextOffset() > offset)
                            .toList());
        }

        Tried labelsUpTo(int labels, long offset) {
            Stream<LabelsTried> kept =
                    labelsTried.stream().filter(each -> each.labels() > labels || each.nextOffset() > offset);
            return new Tried(
                    format,
                    batchesTopicId,
                    nextOffset,
                    Stream.concat(kept, Stream.of(new LabelsTried(labels, offset)))
                            .toList());
        }

        boolean covers(long offset, int labelsNeeded) {
            return labelsTried.stream().anyMatch(each -> offset < each.nextOffset() && labelsNeeded <= each.labels());
        }
    }

    private final Cluster cluster;
    private final Topics topics;
    private final Poster poster;
    private final KnownLabels labels;
    private final boolean onlyForLabels;
    private Tried earlier;
    private long nextUnread;
    private long unreadable;

    public RejectedPost(Cluster cluster, FeedConfig config) {
        this(cluster, config, null);
    }

    /** @param added if given, only what was rejected for a label and fits these is posted */
    RejectedPost(Cluster cluster, FeedConfig config, @Nullable KnownLabels added) {
        this.cluster = cluster;
        topics = config.topics();
        poster = new Poster(cluster, config, KEY);
        onlyForLabels = added != null;
        labels = added != null ? added : KnownLabels.read(cluster, topics, poster.feed());
        earlier = new Tried(PostLog.FORMAT, poster.feed().batchesTopicId(), 0, List.of());
    }

    @Override
    public Poster poster() {
        return poster;
    }

    @Override
    public void run(@Nullable Marker marker, Consumer<String> notices) {
        Tried stored = poster.takeOver(Tried.class);
        // A reset that keeps the sentences keeps this position too, but makes the rejected topic anew.
        if (stored != null && poster.feed().batchesTopicId().equals(stored.batchesTopicId())) {
            earlier = stored;
        }
        nextUnread = earlier.nextOffset();
        Cursor cursor = new Cursor(nextUnread);
        poster.keep(cursor);
        try (LogReader log = new LogReader(cluster);
                ForgottenLog forgotten = new ForgottenLog(cluster, topics)) {
            forgotten.caughtUp();
            if (log.oldest(new TopicPartition(topics.rejected(), 0)) > nextUnread + 1) {
                notices.accept(
                        "trim or retention has deleted some rejected records; starting at the oldest that is left");
            }
            log.read(topics.rejected(), nextUnread, record -> {
                nextUnread = record.offset() + 1;
                Rejected rejected = Written.rejected(record);
                if (!forgotten.recent().has(rejected)) {
                    retry(record.offset(), rejected);
                }
                return true;
            });
        }
        if (marker != null) {
            poster.mark(marker);
        }
        poster.amend(cursor::catchUp);
        if (unreadable > 0 && !onlyForLabels) {
            notices.accept("left out " + Wording.count(unreadable, "record")
                    + " that could not be read as a sentence; 'batchfeed tail --rejected' shows them");
        }
    }

    @Override
    public String remedy() {
        return "the same command continues from there";
    }

    private void retry(long offset, Rejected rejected) {
        Sentence sentence = rejected.sentence();
        if (sentence == null) {
            unreadable++;
        } else if (isDue(offset, rejected.code(), sentence)) {
            poster.post(sentence, new Retry(poster.feed().batchesTopicId(), rejected.origin()));
        }
    }

    private boolean isDue(long offset, String code, Sentence sentence) {
        if (!code.equals(Reason.UNKNOWN_LABEL.code())) {
            return !onlyForLabels && !LEFT_ALONE.contains(code);
        }
        int needed = labels.neededBy(sentence);
        return !earlier.covers(offset, needed)
                && (!onlyForLabels || needed <= labels.names().size());
    }

    /** Trails the reading, and moves up only as a sentence joins the transaction. */
    private final class Cursor implements Journal {
        private long nextOffset;

        Cursor(long nextOffset) {
            this.nextOffset = nextOffset;
        }

        void catchUp() {
            nextOffset = nextUnread;
        }

        @Override
        public void sent(byte[] sentence) {
            catchUp();
        }

        @Override
        public void sent(Marker marker) {}

        @Override
        public Tried position() {
            return onlyForLabels ? earlier.labelsUpTo(labels.names().size(), nextOffset) : earlier.allUpTo(nextOffset);
        }
    }
}
