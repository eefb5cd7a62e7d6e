package batchfeed.cli;

import batchfeed.config.FeedConfig;
import batchfeed.kafka.Cluster;
import batchfeed.post.Poster;
import batchfeed.record.Sentence;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.lang3.StringUtils;

/** The stream of {@code demo --stay}: the sample's sentences at random, with a few faults and now and then a shift. */
final class DemoTraffic {
    /** Added to the demo's config. The retention bounds the disk of a demo that is left running. */
    static final String SETTINGS = """
            window: {max-wait: 2s}
            mix: {replay: {share: 25%, keep: 10000}}
            topics: {retention: 2h}
            """;

    private static final int SENTENCES_A_SECOND = 60;
    private static final int SECONDS_A_SPELL = 120;

    private final List<Sentence> sample;
    private final List<Sentence> questions;
    private final Random random = new Random(0);
    private long posted;

    /** @param table a header, and then a text and its label on each line */
    DemoTraffic(Path table) throws IOException {
        sample = Files.readAllLines(table).stream()
                .skip(1)
                .map(line -> Sentence.builder()
                        .text(StringUtils.substringBefore(line, '\t'))
                        .label(StringUtils.substringAfter(line, '\t'))
                        .build())
                .toList();
        questions =
                sample.stream().filter(each -> "question".equals(each.label())).toList();
    }

    void post(Cluster cluster, FeedConfig config, Future<?> stop) {
        try (Poster poster = new Poster(cluster, config)) {
            for (long second = 0; !stop.isDone(); second++) {
                double tide = 1 + 0.3 * Math.sin(second / 15.0);
                for (int i = 0; i < tide * SENTENCES_A_SECOND; i++) {
                    poster.post(next(second / SECONDS_A_SPELL % 2 == 1));
                }
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            }
        }
    }

    /** The chat sends only questions, so a busy one shifts the labels and the tokens. */
    private Sentence next(boolean chatIsBusy) {
        boolean fromChat = random.nextDouble() < (chatIsBusy ? 0.8 : 0.1);
        List<Sentence> choices = fromChat ? questions : sample;
        Sentence.Builder sentence = choices.get(random.nextInt(choices.size())).toBuilder()
                .id("message-" + ++posted)
                .source(fromChat ? "chat" : "letters");
        double luck = random.nextDouble();
        return (luck < 0.004 ? sentence.label("greeting") : luck < 0.006 ? sentence.label(null) : sentence).build();
    }
}
