package batchfeed.history;

import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A history in a store: a snapshot, and the few entries since. So a close writes little, and a reader of the store's
 * changelog needs only its end.
 *
 * <p>Format 1, in Avro's primitives. Every value starts with the format and the count of entries so far. Under {@link
 * #SNAPSHOT} the history follows; under the keys from 0, a period, the drift score and the new alarms.
 */
public final class Journal {
    public static final int SNAPSHOT = -1;

    private static final int FORMAT = 1;
    private static final int MOST_ENTRIES = 64;

    private History history = History.EMPTY;
    private long serial;
    private int entries = MOST_ENTRIES;

    /** Nothing depends on a history, so one that cannot be read is left out. */
    public Journal(IntFunction<byte @Nullable []> store) {
        try {
            AvroInput snapshot = open(store.apply(SNAPSHOT));
            if (snapshot == null) {
                return;
            }
            serial = snapshot.number();
            history = History.read(snapshot);
            for (int key = 0; key < MOST_ENTRIES; key++) {
                AvroInput in = open(store.apply(key));
                if (in == null || in.number() != serial + 1) {
                    break;
                }
                history =
                        history.plus(Period.read(in), in.decimal(), in.array(Integer.MAX_VALUE, () -> Alarm.read(in)));
                serial++;
            }
        } catch (RuntimeException unreadable) {
            serial += MOST_ENTRIES; // Past every entry that may be left.
        }
    }

    public History history() {
        return history;
    }

    /** The first call writes a snapshot. */
    public void add(Period period, double score, List<Alarm> alarms, BiConsumer<Integer, byte[]> store) {
        history = history.plus(period, score, alarms);
        AvroOutput out = new AvroOutput(1024).number(FORMAT).number(++serial);
        if (entries == MOST_ENTRIES) {
            history.writeTo(out);
            store.accept(SNAPSHOT, out.toBytes());
            entries = 0;
        } else {
            period.writeTo(out);
            out.decimal(score).array(alarms, alarm -> alarm.writeTo(out));
            store.accept(entries++, out.toBytes());
        }
    }

    private static @Nullable AvroInput open(byte @Nullable [] stored) {
        AvroInput in = stored == null ? null : new AvroInput(stored, 0);
        return in != null && in.number() == FORMAT ? in : null;
    }
}
