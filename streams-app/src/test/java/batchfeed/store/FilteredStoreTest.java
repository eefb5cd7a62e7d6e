package batchfeed.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Ints;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FilteredStoreTest {
    private final MemoryStore truth = new MemoryStore();
    private int asked;

    private final Store counted = new Store() {
        @Override
        public byte[] get(byte[] key) {
            asked++;
            return truth.get(key);
        }

        @Override
        public void put(byte[] key, byte[] value) {
            truth.put(key, value);
        }

        @Override
        public List<byte[]> keysFrom(byte[] first, int most) {
            return truth.keysFrom(first, most);
        }
    };

    @ParameterizedTest
    @ValueSource(ints = {50, 5000, 20_000})
    void itAnswersAsItsStoreDoesThroughRestartsRenewalsAndOverflow(int mostKeys) {
        Random random = new Random(mostKeys);
        Store filtered = new FilteredStore(counted, mostKeys);
        for (int step = 1; step <= 200_000; step++) {
            byte[] key = Ints.toByteArray(random.nextInt(24_000) * 178_957);
            switch (random.nextInt(6)) {
                case 0 -> filtered.put(key, null);
                case 1, 2 -> filtered.put(key, Ints.toByteArray(step));
                default -> assertThat(filtered.get(key)).isSameAs(truth.get(key));
            }
            filtered = step % 60_000 == 0 ? new FilteredStore(counted, mostKeys) : filtered;
        }
    }

    @Test
    void onceItHasLearnedTheStoredKeysFewAbsentOnesReachTheStore() {
        for (int key = 0; key < 10_000; key++) {
            truth.put(Ints.toByteArray(key), new byte[1]);
        }
        Store filtered = new FilteredStore(counted, 20_000);
        for (int key = 10_000; key < 20_000; key++) {
            filtered.get(Ints.toByteArray(key));
        }

        assertThat(asked).isLessThan(500);
    }
}
