package batchfeed.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;

class BundleTest {
    private static final TopicPartition SENTENCES = new TopicPartition("sentences", 2);
    private static final TopicPartition OTHER = new TopicPartition("other", 0);

    @Test
    void bundlesHoldEveryRecordInOrderAndStandAtTheirFirstOffset() {
        Random random = new Random(4);
        for (int round = 0; round < 100; round++) {
            int largest = 1 << random.nextInt(17);
            List<ConsumerRecord<byte[], byte[]>> records = IntStream.range(0, 1 + random.nextInt(900))
                    .mapToObj(place -> record(3L * place, random.nextInt(largest)))
                    .toList();
            Map<TopicPartition, OffsetAndMetadata> next = Map.of(SENTENCES, new OffsetAndMetadata(5000));
            ConsumerRecords<byte[], byte[]> packed = Bundle.pack(
                    new ConsumerRecords<>(Map.of(SENTENCES, records, OTHER, records), next), List.of("sentences"));

            List<ConsumerRecord<byte[], byte[]>> unpacked = new ArrayList<>();
            for (ConsumerRecord<byte[], byte[]> carrier : packed.records(SENTENCES)) {
                List<ConsumerRecord<byte[], byte[]>> held =
                        Bundle.in(new RecordHeaders(carrier.headers())).records();
                assertThat(carrier.offset()).isEqualTo(held.get(0).offset());
                assertThat(held.size()).isLessThanOrEqualTo(256);
                assertThat(held.stream()
                                .mapToInt(ConsumerRecord::serializedValueSize)
                                .sum())
                        .isLessThan(65_536 + largest);
                unpacked.addAll(held);
            }
            assertThat(unpacked).isEqualTo(records);
            assertThat(packed.records(OTHER)).isEqualTo(records);
            assertThat(packed.nextOffsets()).isEqualTo(next);
        }
    }

    @Test
    void aProducersHeaderOfTheSameNameIsNoBundle() {
        assertThatThrownBy(() -> Bundle.in(new RecordHeaders().add(new Bundle(List.of()).key(), new byte[0])))
                .isInstanceOf(IllegalStateException.class);
    }

    private static ConsumerRecord<byte[], byte[]> record(long offset, int bytes) {
        return new ConsumerRecord<>(
                "sentences",
                2,
                offset,
                0,
                TimestampType.LOG_APPEND_TIME,
                -1,
                bytes,
                null,
                null,
                new RecordHeaders(),
                Optional.empty());
    }
}
