package batchfeed.post;

import batchfeed.config.Topics;
import batchfeed.kafka.Cluster;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;

/** Holds a post back while it is too far ahead of the trainers. */
public final class Pace implements AutoCloseable {
    private static final double QUIET_SECONDS = 3;

    private final Poster poster;
    private final FeedWatch watch;
    private final Allowance allowance;
    private final Consumer<String> notices;
    private final Set<String> said = new HashSet<>();
    private long left;

    public Pace(Cluster cluster, Topics topics, Poster poster, int batches, Consumer<String> notices) {
        this.poster = poster;
        this.notices = notices;
        watch = new FeedWatch(cluster, topics, poster.feed().sentencePartitions());
        allowance = new Allowance(batches);
    }

    /** Returns when one more sentence may be sent. */
    public void awaitTurn() {
        if (left == 0) {
            left = awaitAllowance();
        }
        left--;
    }

    @Override
    public void close() {
        watch.close();
    }

    private long awaitAllowance() {
        double start = FeedWatch.now();
        while (true) {
            // Or the look would miss what is on its way. It also ends the wait if the post has been stopped.
            poster.commit();
            long count = allowance.sentences(watch.look(), FeedWatch.now());
            if (count > 0) {
                return count;
            }
            if (FeedWatch.now() - start > QUIET_SECONDS
                    && said.add(StringUtils.substringBefore(allowance.awaited(), ','))) {
                notices.accept("the post is as far ahead as it may be, and waits for " + allowance.awaited());
            }
            FeedWatch.pause();
        }
    }
}
