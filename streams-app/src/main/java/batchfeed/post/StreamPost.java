package batchfeed.post;

import batchfeed.config.FeedConfig;
import batchfeed.corpus.Corpus;
import batchfeed.kafka.Cluster;
import batchfeed.protocol.Marker;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Posts input that cannot be read again, such as standard input, and so keeps no position. */
public final class StreamPost implements Post {
    private final Poster poster;
    private final Corpus corpus;

    /** With no files, it sends only the marker. */
    public StreamPost(Cluster cluster, FeedConfig config, Corpus corpus) {
        this.poster = new Poster(cluster, config);
        this.corpus = corpus;
    }

    @Override
    public Poster poster() {
        return poster;
    }

    @Override
    public void run(@Nullable Marker marker, Consumer<String> notices) {
        corpus.read(poster::post, () -> Optional.ofNullable(marker).ifPresent(poster::mark), notices);
        poster.commit();
    }

    @Override
    public String remedy() {
        return "";
    }
}
