package batchfeed.stream;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.config.Topics;
import batchfeed.kafka.Configs;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogEndsTest {
    private static final String REPARTITION = "feed.batchfeed-intake-repartition";

    @TempDir
    Path folder;

    @Test
    void everyEndComesBackAndNoneIsCommittedOnATopicThatTheGroupReads() {
        Topics topics = Configs.named(folder, "feed", "").topics();
        Map<TopicPartition, LogEnds.End> ends =
                ends(64, REPARTITION, "feed.batches", "feed.batchfeed-window-changelog");
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>(LogEnds.toOffsets(topics, ends, ends.keySet()));
        assertThat(offsets.keySet()).noneMatch(log -> log.topic().equals(REPARTITION));

        offsets.put(new TopicPartition(REPARTITION, 0), new OffsetAndMetadata(5, "AgAAAZs="));
        assertThat(LogEnds.from(topics, offsets.values())).isEqualTo(ends);
    }

    @Test
    void aNoteOfVeryManyPartitionsFitsTheBrokersLimitAndKeepsTheNewest() {
        Topics topics = Configs.named(folder, "feed", "").topics();
        Map<TopicPartition, LogEnds.End> ends = ends(4096, REPARTITION);
        Collection<OffsetAndMetadata> offsets =
                LogEnds.toOffsets(topics, ends, ends.keySet()).values();

        assertThat(offsets).singleElement().matches(offset -> offset.metadata().length() <= 4096);
        assertThat(LogEnds.from(topics, offsets))
                .hasSizeGreaterThan(200)
                .containsKey(new TopicPartition(REPARTITION, 4095));
    }

    private static Map<TopicPartition, LogEnds.End> ends(int partitions, String... topics) {
        Map<TopicPartition, LogEnds.End> ends = new HashMap<>();
        for (String topic : topics) {
            IntStream.range(0, partitions)
                    .forEach(i -> ends.put(
                            new TopicPartition(topic, i), new LogEnds.End(50_000_000L + i, 1_800_000_000_000L + i)));
        }
        return ends;
    }
}
