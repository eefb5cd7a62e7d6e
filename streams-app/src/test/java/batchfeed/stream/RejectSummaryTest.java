package batchfeed.stream;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RejectSummaryTest {
    @Test
    void heldOutAndRepeatedSentencesGetNoWarningAndDelayNone() {
        FeedStats stats = new FeedStats(Duration.ofMinutes(5));
        List<String> log = new ArrayList<>();
        RejectSummary summary = new RejectSummary(stats, log::add);

        List.of("duplicate", "held-out").forEach(stats::rejected);
        summary.everySecond();
        assertThat(log).isEmpty();

        List.of("duplicate", "empty").forEach(stats::rejected);
        summary.everySecond();
        assertThat(log).singleElement().asString().startsWith("rejected 1 record (1 empty)");
    }
}
