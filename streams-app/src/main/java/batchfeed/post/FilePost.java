package batchfeed.post;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.FeedConfig;
import batchfeed.corpus.Corpus;
import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.protocol.Marker;
import batchfeed.record.Sentence;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Posts files, and can go on where an earlier post of them stopped. To resume, it reads them again from the top without
 * sending, and goes on only if that gives the very records that were committed. Only then does it stop the earlier post,
 * if that still runs, and catch up with what it has committed meanwhile.
 */
public final class FilePost implements Post {
    private static final String START_OVER = "; without --resume, post starts from the beginning";

    /**
     * @param files stands for their contents
     * @param sentencesTopicId null where release 0.1.0 wrote it
     */
    record Reached(
            int format,
            @Nullable String files,
            long sentences,
            long markers,
            long checksum,
            boolean stoppedAtFault,
            @Nullable String sentencesTopicId)
            implements PostLog.Position {
        long records() {
            return sentences + markers;
        }
    }

    private final Corpus corpus;
    private final boolean resume;
    private final FileStamps stamps;
    private final Poster poster;
    private final Tally tally = new Tally();
    // The earlier post's position, until the reading has reached it.
    private @Nullable Reached earlier;
    private boolean tookOver;
    private volatile boolean resumable = true;

    public FilePost(Cluster cluster, FeedConfig config, Corpus corpus, boolean resume) {
        this.corpus = corpus;
        this.resume = resume;
        this.stamps = FileStamps.of(corpus);
        this.poster = new Poster(cluster, config, stamps.places());
    }

    @Override
    public Poster poster() {
        return poster;
    }

    @Override
    public void run(@Nullable Marker marker, Consumer<String> notices) {
        poster.keep(tally);
        if (resume) {
            earlier = findEarlier();
            if (earlier == null) {
                takeOver();
            }
            notices.accept(
                    earlier == null
                            ? "nothing of these files has been posted, so this starts at the beginning"
                            : "resuming after " + Wording.count(earlier.sentences(), "sentence"));
        }
        if (earlier == null) {
            // Or a resume would find the position of the post before this one.
            poster.amend(() -> {});
        }
        try {
            corpus.read(this::offer, () -> Optional.ofNullable(marker).ifPresent(this::offer), notices);
        } catch (Failure e) {
            if (earlier == null) {
                poster.amend(() -> tally.stoppedAtFault = true);
            }
            throw e;
        }
        if (earlier != null) {
            throw different();
        }
        poster.commit();
    }

    @Override
    public String remedy() {
        return resumable ? "the same command with --resume continues from there" : "";
    }

    private @Nullable Reached findEarlier() {
        Map<String, Reached> positions = poster.log().read(Reached.class);
        positions.values().removeIf(position -> !isOnThisTopic(position));
        Reached position = positions.get(stamps.places());
        if (position == null && positions.values().stream().anyMatch(this::hasSameContents)) {
            throw refusal("these files were posted under another path; resume them there");
        }
        if (position == null || position.records() == 0) {
            return null;
        }
        if (!hasSameContents(position) && !position.stoppedAtFault()) {
            throw refusal("the files have changed since they were posted");
        }
        return position;
    }

    /** A position outlasts a reset, after which the feed may read another topic. */
    private boolean isOnThisTopic(Reached position) {
        return position.sentencesTopicId() == null
                || position.sentencesTopicId().equals(poster.feed().sentencesTopicId());
    }

    private boolean hasSameContents(Reached position) {
        return stamps.contents().equals(position.files());
    }

    private void takeOver() {
        tookOver = true;
        Reached last = poster.takeOver(Reached.class);
        earlier = last == null || !isOnThisTopic(last) ? tally.position() : last;
        compareWith(earlier);
    }

    private void offer(Sentence sentence) {
        if (earlier == null) {
            poster.post(sentence);
        } else {
            tally.sent(poster.valueOf(sentence));
            compareWith(earlier);
        }
    }

    private void offer(Marker marker) {
        if (earlier == null) {
            poster.mark(marker);
        } else {
            tally.sent(marker);
            compareWith(earlier);
        }
    }

    private void compareWith(Reached position) {
        long read = tally.sentences + tally.markers;
        if (read < position.records()) {
            return;
        }
        if (read > position.records() || tally.checksum.getValue() != position.checksum()) {
            throw different();
        }
        if (tookOver) {
            earlier = null;
        } else {
            takeOver();
        }
    }

    private Failure different() {
        return refusal("the files or the options have changed, and no longer give what was posted");
    }

    private Failure refusal(String cause) {
        resumable = false;
        return new Failure("cannot resume: " + cause
                + (tookOver ? "; a post of these files was running, and has been stopped" : "") + START_OVER);
    }

    private final class Tally implements Journal {
        private final CRC32C checksum = new CRC32C();
        private long sentences;
        private long markers;
        private boolean stoppedAtFault;

        @Override
        public void sent(byte[] sentence) {
            checksum.update(sentence);
            checksum.update('\n');
            sentences++;
        }

        @Override
        public void sent(Marker marker) {
            checksum.update(marker.name().getBytes(UTF_8));
            markers++;
        }

        @Override
        public Reached position() {
            return new Reached(
                    PostLog.FORMAT,
                    stamps.contents(),
                    sentences,
                    markers,
                    checksum.getValue(),
                    stoppedAtFault,
                    poster.feed().sentencesTopicId());
        }
    }
}
