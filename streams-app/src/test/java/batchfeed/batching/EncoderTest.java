package batchfeed.batching;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.Logs;
import batchfeed.config.FeedConfig;
import batchfeed.plan.Planner;
import batchfeed.record.Body;
import batchfeed.record.Entry;
import batchfeed.record.Origin;
import batchfeed.task.Row;
import batchfeed.task.Task;
import batchfeed.transform.Transforms;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EncoderTest {
    @Test
    void aFaultOfOurOwnIsLoggedOnceAndRejectsOnlyItsSentences(@TempDir Path folder) {
        FeedConfig config = Feeds.config(folder, "task: masked-lm\ntokenizer: {path: @wordpiece}");
        Task task = Task.load(config);
        Planner faulty = new Planner() {
            @Override
            public List<Group> plan(List<Row> carried, List<Row> rows) {
                return List.of();
            }

            @Override
            public boolean admits(Row row) {
                if (row.offset() > 0) {
                    throw new IllegalStateException("the cause");
                }
                return true;
            }
        };
        Encoder encoder = new Encoder(config, Transforms.load(config, true), task, faulty);
        List<Entry> entries = IntStream.range(0, 3)
                .mapToObj(i -> new Entry(Entry.Kind.FRESH, new Origin(null, 0, i), Body.of(Feeds.text("a")), 0, i))
                .toList();
        Encoder.Encoded encoded = new Encoder.Encoded();

        String log = Logs.during(() -> encoded.addAll(encoder.encode(entries, 0)));

        assertThat(encoded.rows).extracting(Row::offset).containsExactly(0L);
        assertThat(encoded.rejected)
                .extracting(refusal -> refusal.toRejected().code())
                .containsExactly("internal-error", "internal-error");
        assertThat(log).containsOnlyOnce("IllegalStateException: the cause");
    }
}
