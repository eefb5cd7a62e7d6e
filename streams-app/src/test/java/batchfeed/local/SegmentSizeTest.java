package batchfeed.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import batchfeed.config.FeedConfig;
import batchfeed.kafka.SharedBroker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag(SharedBroker.TAG)
class SegmentSizeTest {
    @Test
    void segmentsFollowTheFolderAndHoldTheLargestBatch() throws Exception {
        FeedConfig config = SharedBroker.config("segments", "batch: {max-bytes: 20MB}");
        SharedBroker.provision(config);
        assertThat(segmentBytes("segments.batches")).isGreaterThan(21_000_000);
        try (SegmentSize size =
                new SegmentSize(Path.of("unused"), SharedBroker.cluster(config).bootstrap())) {
            size.fit(100L << 30);
            await().until(() -> segmentBytes("segments.sentences") == 256 << 20);
            size.fit(0);
            await().until(() -> segmentBytes("segments.sentences") == 8 << 20);
        }
    }

    @Test
    void onlyRecordsCount(@TempDir Path folder) throws Exception {
        Path partition = Files.createDirectory(folder.resolve("topic-0"));
        Files.write(partition.resolve("0.log"), new byte[3]);
        Files.write(partition.resolve("0.index"), new byte[100]);
        assertThat(SegmentSize.recordBytes(folder)).isEqualTo(3);
    }

    private static long segmentBytes(String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return Long.parseLong(SharedBroker.admin(admin ->
                        admin.describeConfigs(List.of(resource)).values().get(resource))
                .get("segment.bytes")
                .value());
    }
}
