package batchfeed.post;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.post.Allowance.Sight;
import batchfeed.post.Allowance.Trainer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of {@code --ahead}, on a simulated feed. Python's test_allowance.py runs the same simulation. */
class AllowanceTest {
    private static final int PER_BATCH = 32;
    private static final int TICKS_A_SECOND = 4;

    /** What was trained in ten minutes, and the greatest lead in batches. */
    private record Run(long steps, long lead) {}

    @ParameterizedTest
    @CsvSource({"1,5", "2000,5", "1,86400"})
    void noOpenWindowStarvesATrainerAndTheLeadIsBounded(int minSentences, int maxWait) {
        for (int ahead : List.of(1, 20)) {
            for (int ranks : List.of(1, 8)) {
                Run run = simulate(ahead, ranks, 4096, minSentences, maxWait, 4);
                assertThat(run.steps()).isGreaterThan(300);
                assertThat(run.lead()).isLessThanOrEqualTo(2L * Math.max(ahead, ranks) + 3 * 4096 / PER_BATCH);
            }
        }
    }

    @Test
    void aLargeWindowIsNotFilledForASlowTrainer() {
        Run run = simulate(20, 1, 16_384, 1, 5, 8);
        assertThat(run.steps()).isGreaterThan(290);
        assertThat(run.lead()).isLessThan(60);
    }

    @Test
    void aStoppedFeedGetsNoMore() {
        Allowance allowance = new Allowance(10);
        long first = allowance.sentences(new Sight(0, 0, 0, List.of()), 0);
        assertThat(first).isPositive();
        for (int now = 1; now < 100; now++) {
            assertThat(allowance.sentences(new Sight(0, first, 0, List.of()), now))
                    .isZero();
        }
        assertThat(allowance.awaited()).contains("is it running?");
    }

    @Test
    void theSlowestTrainerCountsUntilItHasBeenSilentForFiveMinutes() {
        List<Trainer> trainers = List.of(new Trainer("slow", 3, 1, 0), new Trainer("quick", 95, 1, 200));
        Allowance allowance = new Allowance(10);
        assertThat(allowance.sentences(new Sight(3200, 0, 100, trainers), 299)).isZero();
        assertThat(allowance.awaited()).contains("'slow'");
        assertThat(allowance.sentences(new Sight(3200, 0, 100, trainers), 301)).isEqualTo(5L * PER_BATCH);
        assertThat(allowance.sentences(new Sight(3200, 0, 105, trainers), 600)).isZero();
        assertThat(allowance.awaited()).contains("none has");
    }

    private static Run simulate(int ahead, int ranks, int window, int minSentences, int maxWait, int ticksAStep) {
        Allowance allowance = new Allowance(ahead);
        long posted = 0;
        long taken = 0;
        long held = 0;
        long made = 0;
        long trained = 0;
        long reported = 0;
        long lead = 0;
        double opened = 0;
        for (int tick = 0; tick < 600 * TICKS_A_SECOND; tick++) {
            double now = (double) tick / TICKS_A_SECOND;
            opened = held > 0 ? opened : now;
            held += posted - taken;
            taken = posted;
            while (held >= window || (held >= minSentences && now - opened >= maxWait)) {
                made += (Math.min(held, window) + PER_BATCH - 1) / PER_BATCH;
                held = Math.max(0, held - window);
                opened = now;
            }
            trained += tick % ticksAStep == 0 && made - trained >= ranks ? ranks : 0;
            reported = tick % (2 * TICKS_A_SECOND) == 0 ? trained : reported;
            posted += allowance.sentences(
                    new Sight(taken, 0, made, List.of(new Trainer("t", reported, ranks, now))), now);
            lead = Math.max(lead, made - trained + (posted - taken + held) / PER_BATCH);
        }
        return new Run(trained / ranks, lead);
    }
}
