package batchfeed.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.error.Failure;
import batchfeed.record.AvroOutput;
import batchfeed.record.Batch;
import batchfeed.record.BatchAvro;
import batchfeed.record.Body;
import batchfeed.record.Entry;
import batchfeed.record.Origin;
import batchfeed.record.Schemas;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.api.MockProcessorContext;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** These bytes are what each format stores. They lie in users' changelogs, so every later release must read them. */
class StoredFormatTest {
    private final KeyValueStore<Integer, byte[]> store = Stores.keyValueStoreBuilder(
                    Stores.inMemoryKeyValueStore("window"), Serdes.Integer(), Serdes.ByteArray())
            .withLoggingDisabled()
            .build();

    @BeforeEach
    void open() {
        store.init(new MockProcessorContext<>().getStateStoreContext(), store);
    }

    @Test
    void aWindowOfFormatOneOpensWhole() {
        store.put(-1, HexFormat.of().parseHex("02060cd00fc801"));
        store.put(0, HexFormat.of().parseHex("0e060002aa" + "10060204bbcc"));
        store.put(-2, HexFormat.of().parseHex("0a040802dd"));
        WindowStore.Contents loaded = new WindowStore(store).load(2);

        assertThat(loaded.state())
                .isEqualTo(new WindowStore.State(1, 3, new Cursor(-1, 6), 1000, 100, 0, -1, List.of()));
        assertThat(loaded.carried()).usingRecursiveComparison().isEqualTo(List.of(entry(5, "dd", 2, 4)));
        assertThat(open(loaded))
                .usingRecursiveComparison()
                .isEqualTo(List.of(entry(7, "aa", 3, 0), entry(8, "bbcc", 3, 1)));
    }

    @Test
    void aWindowOfFormatTwoOpensWhole() {
        store.put(-1, HexFormat.of().parseHex("04060a0cd00fc801021200"));
        store.put(0, HexFormat.of().parseHex("02020274040e06000402aa"));

        WindowStore.Contents loaded = new WindowStore(store).load(0);

        assertThat(loaded.state()).isEqualTo(new WindowStore.State(2, 3, new Cursor(5, 6), 1000, 100, 1, 9, List.of()));
        assertThat(open(loaded))
                .usingRecursiveComparison()
                .isEqualTo(List.of(new Entry(
                        Entry.Kind.DRAWN, new Origin("t", 2, 7), new Body(2, new byte[] {(byte) 0xaa}), 3, 0)));
    }

    @Test
    void anUnnumberedBatchOfFormatOneIsRead() {
        byte[] stored = HexFormat.of()
                .parseHex("0100" + "0266" + "00" + "00" + "0202026100" + "020400" + "020600" + "020000" + "020a00"
                        + "000002");
        byte[] numbered = new AvroOutput(1)
                .number(0)
                .raw(Emitted.serde().deserializer().deserialize("t", stored).body())
                .toBytes();

        assertThat(BatchAvro.decode(numbered, 0, Schemas.VERSION).batch())
                .usingRecursiveComparison()
                .isEqualTo(new Batch(
                        "f",
                        List.of(),
                        Map.of(),
                        List.of("a"),
                        new int[] {2},
                        new long[] {3},
                        new int[] {0},
                        new int[] {5},
                        0,
                        0,
                        1,
                        Collections.singletonList(null),
                        List.of(false),
                        Collections.singletonList(null),
                        0));
        assertThat(Emitted.serde()
                        .deserializer()
                        .deserialize("t", new byte[] {1, 1})
                        .kind())
                .isEqualTo(Emitted.Kind.CLOSED);
        assertThat(Emitted.serde()
                        .deserializer()
                        .deserialize("t", new byte[] {1, 2})
                        .kind())
                .isEqualTo(Emitted.Kind.END);
    }

    @Test
    void aLaterFormatIsRefusedRatherThanMisread() {
        store.put(-1, new byte[] {6});
        assertThatThrownBy(() -> new WindowStore(store).load(0))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("has format 3");
    }

    @Test
    void whateverWasStoredIsLoadedInOrder() {
        Random random = new Random(9);
        List<Entry> open = new ArrayList<>();
        List<Entry> carried = List.of();
        WindowStore window = new WindowStore(store);
        for (int offset = 0; offset < 3000; offset++) {
            Entry entry = entry(offset, "00".repeat(random.nextInt(7000)), 0, open.size());
            open.add(entry);
            window.append(entry);
            if (random.nextInt(40) == 0) {
                carried = List.copyOf(open.subList(0, random.nextInt(open.size())));
                window.replaceCarried(carried);
                window.clearOpen();
                open.clear();
            }
            if (random.nextInt(25) == 0) {
                window.putAppended();
                window = new WindowStore(store);
                WindowStore.Contents loaded = window.load(0);
                assertThat(open(loaded).stream().map(Entry::origin))
                        .containsExactlyElementsOf(
                                open.stream().map(Entry::origin).toList());
                assertThat(loaded.carried().stream().map(Entry::origin))
                        .containsExactlyElementsOf(
                                carried.stream().map(Entry::origin).toList());
            }
        }
    }

    private static Entry entry(long offset, String bytes, long window, int place) {
        return new Entry(
                Entry.Kind.FRESH,
                new Origin(null, 2, offset),
                new Body(1, HexFormat.of().parseHex(bytes)),
                window,
                place);
    }

    private static List<Entry> open(WindowStore.Contents loaded) {
        return loaded.open().stream()
                .flatMap(chunk -> loaded.state().entries(chunk, 2).stream())
                .toList();
    }
}
