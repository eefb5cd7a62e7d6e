package batchfeed.post;

import batchfeed.config.FeedConfig;
import batchfeed.error.Wording;
import batchfeed.kafka.Cluster;
import batchfeed.protocol.Marker;
import batchfeed.read.FeedReader;
import batchfeed.record.Sentence;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Posts again the sentences that have been rejected since it last ran. One that fails again waits for the next run. */
public final class RejectedPost implements Post {
    private static final String KEY = "rejected";

    private final Cluster cluster;
    private final FeedConfig config;
    private final String batchesTopicId;
    private final Poster poster;
    private final Cursor cursor = new Cursor();
    private long nextUnread;
    private long unreadable;

    public RejectedPost(Cluster cluster, FeedConfig config) {
        this.cluster = cluster;
        this.config = config;
        this.poster = new Poster(cluster, config, KEY);
        this.batchesTopicId = poster.feed().batchesTopicId();
    }

    @Override
    public Poster poster() {
        return poster;
    }

    @Override
    public void run(@Nullable Marker marker, Consumer<String> notices) {
        JsonNode earlier = poster.positions().getOrDefault(KEY, MissingNode.getInstance());
        // A reset that keeps the sentences keeps this position too, but makes the rejected topic anew.
        boolean sameTopic = earlier.path("batches_topic_id").asText().equals(batchesTopicId);
        nextUnread = sameTopic ? earlier.path("next_offset").asLong() : 0;
        cursor.catchUp();
        poster.keep(cursor);
        try (FeedReader reader = FeedReader.rejected(cluster, config, FeedReader.Until.IDLE, notices)) {
            reader.forEach(item -> retry((FeedReader.RejectedItem) item));
        }
        if (marker != null) {
            poster.mark(marker);
        }
        poster.amend(cursor::catchUp);
        if (unreadable > 0) {
            notices.accept("left out " + Wording.count(unreadable, "record")
                    + " that could not be read as a sentence; 'batchfeed tail --rejected' shows them");
        }
    }

    @Override
    public String remedy() {
        return "the same command goes on from there";
    }

    private void retry(FeedReader.RejectedItem item) {
        if (item.offset() >= nextUnread) {
            nextUnread = item.offset() + 1;
            Sentence sentence = item.rejected().sentence();
            if (sentence == null) {
                unreadable++;
            } else {
                poster.post(sentence);
            }
        }
    }

    /** Trails the reading, and moves up only as a sentence joins the transaction. */
    private final class Cursor implements Journal {
        private long nextOffset;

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
        public ObjectNode position() {
            return PostLog.newPosition().put("batches_topic_id", batchesTopicId).put("next_offset", nextOffset);
        }
    }
}
