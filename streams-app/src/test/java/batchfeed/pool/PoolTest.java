package batchfeed.pool;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.config.Stages;
import batchfeed.record.Body;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.store.MemoryStore;
import batchfeed.store.Space;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PoolTest {
    private final MemoryStore store = new MemoryStore();

    private static Pool pool(Slots slots, int keep, Stages.Balance balance, long seed) {
        return new Pool(
                slots,
                new Stages.Pool("p", 0.5, keep, balance),
                keep,
                offer -> new SplittableRandom(seed * 1_000_003 + offer));
    }

    private static Slots.Kept sentence(int number, String label) {
        return new Slots.Kept(
                new Origin(null, 0, number),
                Body.of(Sentence.builder()
                        .id("s" + number % 40)
                        .label(label)
                        .text("x".repeat(number % 7 * 300))
                        .build()));
    }

    private static List<Slots.Kept> drawn(Pool pool, long seed) {
        List<Slots.Kept> all = new ArrayList<>();
        pool.draw(new SplittableRandom(seed), draws -> draws.forEachRemaining(all::add));
        return all;
    }

    @Test
    void everyOfferIsAsLikelyToBeKeptAndDrawn() {
        int[] firstDraws = new int[10];
        for (int seed = 0; seed < 3000; seed++) {
            Pool pool = pool(new Slots(new MemoryStore()), 3, Stages.Balance.NONE, seed);
            IntStream.range(0, 10).forEach(number -> pool.offer(sentence(number, "a")));
            firstDraws[(int) drawn(pool, seed).get(0).origin().offset()]++;
        }

        assertThat(Arrays.stream(firstDraws))
                .allSatisfy(count -> assertThat(count).isBetween(240, 360));
    }

    @Test
    void aBalancedPoolKeepsAndDrawsItsLabelsEvenly() {
        Pool pool = pool(new Slots(store), 210, Stages.Balance.LABEL, 1);
        IntStream.range(0, 5000)
                .forEach(number ->
                        pool.offer(sentence(number, number < 4000 ? "early" : number < 4990 ? "late" : "rare")));

        assertThat(drawn(pool, 1).stream()
                        .collect(Collectors.groupingBy(
                                kept -> kept.body().sentence().label(), Collectors.counting())))
                .isEqualTo(Map.of("early", 100L, "late", 100L, "rare", 10L));
        assertThat(IntStream.range(0, 600)
                        .filter(seed -> drawn(pool, seed).get(0).origin().offset() >= 4990)
                        .count())
                .isBetween(160L, 240L);
    }

    @ParameterizedTest
    @EnumSource(Stages.Balance.class)
    void withdrawalsRestartsAndChangedSettingsLeaveNothingBehind(Stages.Balance later) {
        Random random = new Random(5);
        Slots slots = new Slots(store);
        Pool pool = pool(slots, 60, Stages.Balance.LABEL, 1);
        for (int number = 0; number < 3000; number++) {
            pool.offer(sentence(number, "l" + random.nextInt(3)));
            if (random.nextInt(10) == 0) {
                String id = "s" + random.nextInt(40);
                List<Origin> others = drawn(pool, 1).stream()
                        .filter(kept -> !id.equals(kept.body().id()))
                        .map(Slots.Kept::origin)
                        .toList();
                slots.withdraw(id);
                assertThat(drawn(pool, 2)).map(Slots.Kept::origin).containsExactlyInAnyOrderElementsOf(others);
                assertThat(pool.size()).isEqualTo(others.size());
            }
            if (number % 500 == 499) {
                slots.save();
                slots = new Slots(store);
                pool = pool(slots, 30, later, 1);
                pool.trim();
            }
        }

        assertThat(pool.size()).isBetween(20, 30);
        List<Slots.Kept> left = drawn(pool, 3);
        assertThat(left)
                .allSatisfy(kept -> assertThat(kept.body().sentence().text())
                        .hasSize((int) kept.origin().offset() % 7 * 300));
        slots.save();
        assertThat(store.keysIn(Space.POOL_LOOSE)).hasSizeLessThanOrEqualTo(left.size());
        assertThat(drawn(pool(new Slots(store), 30, later, 1), 3))
                .map(Slots.Kept::origin)
                .containsExactlyInAnyOrderElementsOf(
                        left.stream().map(Slots.Kept::origin).toList());
        for (int id = 0; id < 40; id++) {
            slots.withdraw("s" + id);
        }
        assertThat(drawn(pool, 4)).isEmpty();
        slots.save();
        assertThat(store.keysIn(Space.POOL_PAGE)).isEmpty();
        assertThat(store.keysIn(Space.POOL_LOOSE)).isEmpty();
    }

    @Test
    void aSentenceThatComesAfterItsIdWasWithdrawnIsDrawn() {
        Slots slots = new Slots(store);
        Pool pool = pool(slots, 10, Stages.Balance.NONE, 1);
        pool.offer(sentence(1, "wrong"));
        slots.withdraw("s1");
        pool.offer(sentence(41, "right"));
        slots.withdraw("s2");
        slots.save();

        assertThat(drawn(pool(new Slots(store), 10, Stages.Balance.NONE, 1), 1))
                .map(kept -> kept.origin().offset())
                .containsExactly(41L);
    }
}
