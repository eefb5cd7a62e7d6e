package batchfeed.post;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.meta.ForgottenLog;
import batchfeed.meta.Withdrawal;
import batchfeed.read.FeedReader;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** What is forgotten, through the meta topic to those who read it. */
class ForgottenLogTest extends WithPostedFeed {
    private static Withdrawal.FromLog upTo(String input, long before) {
        return new Withdrawal.FromLog(input, "old", 0, before, new long[0]);
    }

    @Test
    void scatteredOffsetsComeBackFromSeveralRecords() {
        feed("");
        Random random = new Random(1);
        long[] offsets = LongStream.range(0, 100_000)
                .filter(each -> random.nextBoolean())
                .toArray();
        List<Withdrawal> records = Withdrawal.ofOffsets(new Forgotten.Log(null, 0), "id", offsets);
        assertThat(records).hasSize(2);
        try (ForgottenLog log = new ForgottenLog(cluster, config.topics())) {
            log.append(records);
            Forgotten forgotten = log.recent();
            assertThat(LongStream.range(0, 100_010)
                            .filter(offset -> forgotten.has(new Origin(null, 0, offset), "id", "source"))
                            .toArray())
                    .isEqualTo(offsets);
        }
    }

    @Test
    void anInputThatIsMadeAnewStartsWithNothingForgotten() {
        feed("");
        try (ForgottenLog log = new ForgottenLog(cluster, config.topics())) {
            log.append(List.of(Withdrawal.ofSource(List.of(upTo(null, 5), upTo("same", 5), upTo("remade", 5)), "s")));
            log.dropOutdated(Map.of("same", "old", "remade", "new"));
        }
        Forgotten forgotten = ForgottenLog.read(cluster, config.topics());
        assertThat(forgotten.has(new Origin(null, 0, 4), null, "s")).isTrue();
        assertThat(forgotten.has(new Origin("same", 0, 4), null, "s")).isTrue();
        assertThat(forgotten.has(new Origin("same", 0, 5), null, "s")).isFalse();
        assertThat(forgotten.has(new Origin("remade", 0, 4), null, "s")).isFalse();
    }

    @Test
    void aForgottenRejectIsNeitherShownNorRetried() {
        feed("");
        reject(Reason.FILTERED, text("gone").toBuilder().id("x").build());
        reject(Reason.FILTERED, text("stays").toBuilder().id("y").build());
        try (ForgottenLog log = new ForgottenLog(cluster, config.topics())) {
            log.append(Withdrawal.ofIds(List.of(upTo(null, 1)), List.of("x")));
        }
        List<Long> shown = new ArrayList<>();
        try (FeedReader reader = FeedReader.rejected(cluster, config, FeedReader.Until.IDLE, notice -> {})) {
            reader.forEach(item -> shown.add(((FeedReader.RejectedItem) item).offset()));
        }
        assertThat(shown).containsExactly(1L);
        retryRejected();
        assertThat(texts()).containsExactly("stays");
    }
}
