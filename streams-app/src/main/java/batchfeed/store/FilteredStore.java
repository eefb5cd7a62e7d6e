package batchfeed.store;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Answers from a Bloom filter in memory that a key is absent, as most ids and sentences are when they come. RocksDB takes
 * about 7 microseconds to say so. The filter learns the stored keys a few at a time, and is used once it has them all.
 * Since it cannot unlearn deleted keys, it is renewed now and then. Nothing else may write to the store meanwhile.
 */
public final class FilteredStore implements Store {
    /** A filter holds up to twice as many, in 16 MB. A larger store goes without. */
    private static final int MOST_KEYS = 15_000_000;

    private static final double FALSE_POSITIVES_WHEN_FULL = 0.125;
    private static final int LEARNED_FOR_EACH_GET = 32;
    private static final int GETS_BETWEEN_LESSONS = 128;

    private final Store store;
    private final int mostKeys;
    private BloomFilter<byte[]> filter;
    private byte @Nullable [] firstUnlearned = {};
    private int learned;
    private int puts;
    private long gets;

    public FilteredStore(Store store) {
        this(store, MOST_KEYS);
    }

    FilteredStore(Store store, int mostKeys) {
        this.store = store;
        this.mostKeys = mostKeys;
        filter = emptyFilter();
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        if (firstUnlearned != null && learned <= mostKeys && gets++ % GETS_BETWEEN_LESSONS == 0) {
            learn(firstUnlearned);
        }
        return firstUnlearned == null && !filter.mightContain(key) ? null : store.get(key);
    }

    @Override
    public void put(byte[] key, byte @Nullable [] value) {
        putAll(Collections.singletonMap(key, value));
    }

    @Override
    public void putAll(Map<byte[], byte @Nullable []> values) {
        store.putAll(values);
        values.forEach((key, value) -> {
            if (value != null) {
                filter.put(key);
            }
        });
        puts += values.size();
        if (puts > mostKeys) {
            filter = emptyFilter();
            firstUnlearned = new byte[0];
            learned = 0;
            puts = 0;
        }
    }

    @Override
    public List<byte[]> keysFrom(byte[] first, int most) {
        return store.keysFrom(first, most);
    }

    private void learn(byte[] first) {
        int most = LEARNED_FOR_EACH_GET * GETS_BETWEEN_LESSONS;
        List<byte[]> keys = store.keysFrom(first, most);
        keys.forEach(filter::put);
        learned += keys.size();
        firstUnlearned = keys.size() < most ? null : keys.get(most - 1);
    }

    private BloomFilter<byte[]> emptyFilter() {
        return BloomFilter.create(Funnels.byteArrayFunnel(), 2L * mostKeys, FALSE_POSITIVES_WHEN_FULL);
    }
}
