package batchfeed.config;

import batchfeed.record.Origin;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/**
 * The {@code topics:} section, and the names of the feed's topics.
 *
 * @param ownsSentences whether that topic is the feed's to create and delete, rather than one that the config names
 * @param inputs the topics of others that it reads beside that
 * @param sentencePartitions null if not given: 1 for a new topic, and whatever an existing one has
 * @param replication null for the broker's default
 * @param retention null to keep records for ever
 */
public record Topics(
        String feed,
        String sentences,
        boolean ownsSentences,
        List<String> inputs,
        @Nullable Integer sentencePartitions,
        int batchPartitions,
        @Nullable Integer replication,
        @Nullable Duration retention) {

    private static final int MOST_PARTITIONS = 4096;

    /** The names of the feed that this topic would describe. Its other settings are the defaults. */
    public static Optional<Topics> ofMeta(String topic) {
        String feed = Strings.CS.removeEnd(topic, ".meta");
        return Optional.of(new Topics(feed, feed + ".sentences", true, List.of(), null, 1, null, null))
                .filter(topics -> topics.meta().equals(topic));
    }

    /** Every topic that the feed reads sentences from. */
    public List<String> posted() {
        return Stream.concat(Stream.of(sentences), inputs.stream()).toList();
    }

    /** The topic that a record was posted to. */
    public String holding(Origin origin) {
        return Objects.requireNonNullElse(origin.input(), sentences);
    }

    public String batches() {
        return feed + ".batches";
    }

    public String rejected() {
        return feed + ".rejected";
    }

    /** Compacted; holds the feed's description. */
    public String meta() {
        return feed + ".meta";
    }

    /** Compacted; holds how far each post has come. */
    public String posts() {
        return feed + ".posts";
    }

    /** Compacted; holds a copy of a Hugging Face tokenizer. */
    public String tokenizer() {
        return applicationId() + "-tokenizer";
    }

    /** Compacted; holds the numbers that trainers report. Named so that it can be no older topic of the user's. */
    public String reports() {
        return applicationId() + "-reports";
    }

    /** The Kafka Streams application id: its group, and the start of its internal topics and transactional ids. */
    public String applicationId() {
        return feed + ".batchfeed";
    }

    /** A trainer's consumer group is this followed by its name. */
    public String trainerGroupPrefix() {
        return feed + ".trainer.";
    }

    static Topics read(String feed, Settings root, List<String> inputs) {
        Settings section = root.get("topics");
        section.allow("sentences", "sentence-partitions", "batch-partitions", "replication", "retention");
        Settings retention = section.get("retention");
        Topics topics = new Topics(
                feed,
                section.get("sentences").isPresent() ? readName(section.get("sentences"), 249) : feed + ".sentences",
                !section.get("sentences").isPresent(),
                inputs,
                section.get("sentence-partitions").optional(count -> count.integer(1, 1, MOST_PARTITIONS)),
                section.get("batch-partitions").integer(1, 1, MOST_PARTITIONS),
                section.get("replication").optional(count -> count.integer(1, 1, Short.MAX_VALUE)),
                retention.string("forever").equalsIgnoreCase("forever") ? null : retention.duration());
        List<String> written = List.of(topics.batches(), topics.rejected(), topics.meta(), topics.posts());
        if (written.contains(topics.sentences())) {
            throw section.get("sentences").error("the feed writes that topic itself; name another");
        }
        for (String input : inputs) {
            if (written.contains(input) || Collections.frequency(topics.posted(), input) > 1) {
                throw root.get("inputs")
                        .error("the feed reads or writes " + input + " already; remove it from this list");
            }
        }
        return topics;
    }

    static String readName(Settings name, int longest) {
        if (!name.string().matches("\\w[\\w.-]*") || name.string().length() > longest) {
            throw name.error("use up to " + longest + " letters, digits, '.', '_' and '-', as Kafka's topic names do");
        }
        return name.string();
    }
}
