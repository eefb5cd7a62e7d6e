package batchfeed.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class HistoryTest {
    @Test
    void aLongLifeWithRestartsKeepsEveryCountInBoundedRoom() {
        Random random = new Random(0);
        Map<Integer, byte[]> store = new HashMap<>();
        Journal journal = new Journal(store::get);
        long time = 1_000_000;
        for (int batch = 0; batch < 3000; batch++) {
            time += random.nextInt(6000) - 1000; // Another instance's clock may be behind.
            Counts one =
                    new Counts(1, 2, 0, 0, 0, 9, 0, Map.of(), Map.of("s", 2L), Map.of(), Map.of(), Map.of(), Map.of());
            journal.add(
                    new Period(time - 500, time, batch, batch + 1, one, Map.of(), 0),
                    0.25,
                    batch % 10 == 0 ? List.of(new Alarm(batch, time, "what")) : List.of(),
                    store::put);
            if (random.nextInt(100) == 0) {
                Journal restarted = new Journal(store::get);
                assertThat(restarted.history()).isEqualTo(journal.history());
                journal = restarted;
            }
        }
        History history = new Journal(store::get).history();
        assertThat(store).hasSize(65);
        assertThat(history.total().sources()).isEqualTo(Map.of("s", 6000L));
        assertThat(history.alarmCount()).isEqualTo(300);
        assertThat(history.alarms())
                .hasSize(100)
                .last()
                .extracting(Alarm::batch)
                .isEqualTo(2990L);
        assertThat(history.periods()).hasSize(History.MOST_PERIODS);
        Period before = new Period(0, 0, 0, 0, Counts.NONE, Map.of(), 0);
        for (Period period : history.periods()) {
            assertThat(period.firstBatch()).isEqualTo(before.nextBatch());
            assertThat(period.counts().batches()).isEqualTo(period.nextBatch() - period.firstBatch());
            assertThat(period.start()).isBetween(before.end(), period.end());
            before = period;
        }
        assertThat(before.nextBatch()).isEqualTo(3000);
    }

    @Test
    void ranksMergeStepByStepAndOnlyRankZeroNeedsTheName() {
        Map<String, Reports> reports = Reports.of(List.of(
                rank("'default'", 0, 0, 100, 1, 0, 2),
                rank("null", 1, 0, 101, 3, 1, 3),
                rank("'default-2'", 0, 0, 500, 7, 0),
                rank("null", 1, 0, 499, 9, 1)));
        assertThat(means(reports.get("default"))).containsExactly(1.0, 3.0, 1.0, 3.0);
        assertThat(means(reports.get("default-2"))).containsExactly(7.0, 9.0);
        assertThat(reports.get("default").latest(3).get("loss").all().value()).isEqualTo(7 / 3.0);
    }

    @Test
    void aRunReplacesWhatItsTrainerHadReportedFromThereOn() {
        Reports reports = Reports.of(List.of(
                        rank("'t'", 0, 0, 100, 1, 0, 2, 4),
                        rank("'t'", 1, 0, 100, 1, 1, 3, 5),
                        rank("'t'", 0, 2, 900, 5, 2)))
                .get("t");
        assertThat(means(reports)).containsExactly(1.0, 1.0, 5.0);
    }

    @Test
    void aLongCurveIsThinnedAndKeepsItsSpike() {
        List<RankReport> ranks = new ArrayList<>(List.of(rank("'t'", 1, 0, 1, 50, 777)));
        ranks.add(rank("'t'", 0, 0, 1, 1, LongStream.range(0, 5000).toArray()));
        List<Reading> curve = Reports.of(ranks).get("t").curves().get("loss");
        assertThat(curve).hasSizeBetween(Reports.MOST_READINGS / 4, Reports.MOST_READINGS);
        assertThat(curve)
                .filteredOn(reading -> reading.peak() > 1)
                .extracting(Reading::peakBatch)
                .containsExactly(777L);
    }

    @Test
    void aRecordThatIsNoReportIsLeftOut() {
        for (String record : List.of("", "not JSON", "[]", "{\"format\": 2}")) {
            assertThat(RankReport.parse(record.getBytes(UTF_8))).isEmpty();
        }
    }

    private static List<Double> means(Reports reports) {
        return reports.curves().get("loss").stream()
                .map(reading -> reading.all().value())
                .toList();
    }

    private static RankReport rank(String trainer, int rank, long from, long began, int loss, long... batches) {
        String points = LongStream.of(batches)
                .mapToObj(batch -> "[%1$d,%1$d,%1$d,%2$d,[%2$d,1],null,null,{}]".formatted(batch, loss))
                .collect(Collectors.joining(","));
        String json = "{'format':1,'trainer':%s,'rank':%d,'world_size':2,'from':%d,'began':%d,'curves':{'loss':[%s]}}"
                .formatted(trainer, rank, from, began, points);
        return RankReport.parse(json.replace('\'', '"').getBytes(UTF_8)).orElseThrow();
    }
}
