package batchfeed.post;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.FeedConfig;
import batchfeed.corpus.Corpus;
import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.protocol.Marker;
import batchfeed.record.Sentence;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Posts files, and can go on where an earlier post of them stopped. To resume, it reads them again from the top without
 * sending, and goes on only if that gives the very records that were committed.
 */
public final class FilePost implements Post {
    private static final String START_OVER = "; without --resume, post starts from the beginning";

    private final Corpus corpus;
    private final boolean resume;
    private final FileStamps stamps;
    private final Poster poster;
    private final Tally tally = new Tally();
    // The earlier post's position, until the reading has reached it.
    private @Nullable JsonNode earlier;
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
        earlier = resume ? findEarlier(notices) : null;
        poster.keep(tally);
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
        return resumable ? "the same command with --resume goes on from there" : "";
    }

    private @Nullable JsonNode findEarlier(Consumer<String> notices) {
        Map<String, JsonNode> positions = poster.positions();
        JsonNode position = positions.get(stamps.places());
        if (position == null && positions.values().stream().anyMatch(this::hasSameContents)) {
            throw refusal("these files were posted under another path; resume them there");
        }
        if (position == null || recordsIn(position) == 0) {
            notices.accept("nothing of these files has been posted, so this starts at the beginning");
            return null;
        }
        if (!hasSameContents(position) && !position.path("stopped_at_fault").asBoolean()) {
            throw refusal("the files have changed since they were posted");
        }
        notices.accept(
                "resuming after " + Wording.count(position.path("sentences").asLong(), "sentence"));
        return position;
    }

    private boolean hasSameContents(JsonNode position) {
        return position.path("files").asText().equals(stamps.contents());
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

    private void compareWith(JsonNode position) {
        if (tally.sentences + tally.markers == recordsIn(position)) {
            if (tally.checksum.getValue() != position.path("checksum").asLong()) {
                throw different();
            }
            earlier = null;
        }
    }

    private static long recordsIn(JsonNode position) {
        return position.path("sentences").asLong() + position.path("markers").asLong();
    }

    private Failure different() {
        return refusal("the files or the options have changed, and no longer give what was posted");
    }

    private Failure refusal(String cause) {
        resumable = false;
        return new Failure("cannot resume: " + cause + START_OVER);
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
        public ObjectNode position() {
            return PostLog.newPosition()
                    .put("files", stamps.contents())
                    .put("sentences", sentences)
                    .put("markers", markers)
                    .put("checksum", checksum.getValue())
                    .put("stopped_at_fault", stoppedAtFault);
        }
    }
}
