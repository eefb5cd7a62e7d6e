package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.config.FeedConfig;
import batchfeed.kafka.SharedBroker;
import java.time.LocalDate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(SharedBroker.TAG)
class FirstDayTest {
    @Test
    void theDayOutlastsARestartButNotANewBatchesTopic() {
        FeedConfig config = SharedBroker.config("first-day", "");
        SharedBroker.provision(config);
        MetaTopic meta = new MetaTopic(SharedBroker.cluster(config), config.topics());
        meta.write("first-day:old", "2020-01-02".getBytes(UTF_8));

        LocalDate renewed = FirstDay.of(meta, "new");

        assertThat(FirstDay.of(meta, "old")).isEqualTo("2020-01-02");
        assertThat(renewed).isAfter("2020-01-02");
        assertThat(meta.read("first-day:new")).hasValue(renewed.toString().getBytes(UTF_8));
    }
}
