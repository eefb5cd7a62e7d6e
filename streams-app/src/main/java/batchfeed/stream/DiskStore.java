package batchfeed.stream;

import batchfeed.store.Store;
import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.Stores;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.IndexType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.WriteBufferManager;

/** A logged RocksDB store of Kafka Streams, as the stages see it. */
record DiskStore(KeyValueStore<byte[], byte[]> store) implements Store {
    static StoreBuilder<KeyValueStore<byte[], byte[]>> named(String name) {
        return Stores.keyValueStoreBuilder(
                Stores.persistentKeyValueStore(name), Serdes.ByteArray(), Serdes.ByteArray());
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return store.get(key);
    }

    @Override
    public void put(byte[] key, byte @Nullable [] value) {
        store.put(key, value);
    }

    @Override
    public void putAll(Map<byte[], byte @Nullable []> values) {
        List<KeyValue<byte[], byte[]>> pairs = new ArrayList<>(values.size());
        values.forEach((key, value) -> pairs.add(KeyValue.pair(key, value)));
        store.putAll(pairs);
    }

    @Override
    public List<byte[]> keysFrom(byte[] first, int most) {
        try (KeyValueIterator<byte[], byte[]> found = store.range(first, null)) {
            return Streams.stream(found).limit(most).map(pair -> pair.key).toList();
        }
    }

    /** Keeps the buffers, indexes and filters of all the process's stores in one cache. Kafka Streams makes it by reflection. */
    @SuppressWarnings("EffectivelyPrivate")
    public static final class BoundedMemory implements RocksDBConfigSetter {
        private static final long CACHE_BYTES = 96L << 20;
        private static final int SHARD_BITS = 3;
        private static final Cache CACHE = new LRUCache(CACHE_BYTES, SHARD_BITS, false, 0.25);
        private static final WriteBufferManager BUFFERS = new WriteBufferManager(CACHE_BYTES / 2, CACHE);

        @Override
        public void setConfig(String name, Options options, Map<String, Object> settings) {
            BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
            table.setBlockCache(CACHE)
                    .setCacheIndexAndFilterBlocks(true)
                    .setCacheIndexAndFilterBlocksWithHighPriority(true);
            // In pieces, or one large file's index and filter would push all else out of the cache.
            table.setIndexType(IndexType.kTwoLevelIndexSearch)
                    .setPartitionFilters(true)
                    .setMetadataBlockSize(32 << 10)
                    .setPinTopLevelIndexAndFilter(true);
            options.setTableFormatConfig(table).setWriteBufferManager(BUFFERS);
            // Kafka Streams would leave the largest files without a filter, as if every key that is sought were there.
            options.setOptimizeFiltersForHits(false);
            // Few reads look at every file, so let them pile up rather than rewrite them often.
            options.setLevel0FileNumCompactionTrigger(12);
        }

        @Override
        public void close(String name, Options options) {}
    }
}
