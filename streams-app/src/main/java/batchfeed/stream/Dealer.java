package batchfeed.stream;

import batchfeed.protocol.Item;
import batchfeed.protocol.Marker;
import batchfeed.record.Origin;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;

/**
 * Deals the intake's output out to the windows. A sentence's window follows from a hash of its position, so that each
 * window, and each part of a pool, gets a fair sample however the producers partition.
 */
final class Dealer {
    private final IntakeProgress progress;
    private final List<List<Item>> hands = new ArrayList<>();

    /** The windows that have been flushed and dealt nothing since. */
    private final BitSet empty = new BitSet();

    Dealer(IntakeProgress progress) {
        this.progress = progress;
        Arrays.stream(progress.endsSent()).forEach(window -> hands.add(new ArrayList<>()));
    }

    /** @param ends those that every sentence partition has had */
    void deal(Item item, LongSupplier ends) {
        if (item instanceof Item.Posted posted) {
            int window = windowOf(posted.origin());
            hands.get(window).add(item);
            empty.clear(window);
        } else if (item instanceof Item.Refused refused) {
            hands.get(windowOf(refused.rejected().origin())).add(item);
        } else if (item instanceof Item.Withdrawn) {
            hands.forEach(hand -> hand.add(item));
        } else if (item instanceof Item.Marked marked) {
            switch (marked.marker()) {
                case FLUSH, END -> close(ends.getAsLong());
                case LABELS -> tellAllOnce(marked, progress.labelMarkers());
                case MIX -> tellAllOnce(marked, progress.mixMarkers());
                case FORGET -> hands.get(marked.partition()).add(marked);
            }
        }
    }

    /** Hands over each window's parcels, and keeps none. */
    void send(BiConsumer<Integer, Parcel> toWindow) {
        for (int window = 0; window < hands.size(); window++) {
            for (Parcel parcel : new Parcel(null, List.of(), hands.get(window)).split()) {
                toWindow.accept(window, parcel);
            }
            hands.get(window).clear();
        }
    }

    /** Any window may hold a partition's sentences, so all close; and they end only when every partition has. */
    private void close(long ends) {
        for (int window = 0; window < hands.size(); window++) {
            if (progress.endsSent()[window] < ends) {
                progress.endsSent()[window]++;
                hands.get(window).add(new Item.Marked(Marker.END, window));
            } else if (!empty.get(window)) {
                hands.get(window).add(new Item.Marked(Marker.FLUSH, window));
            }
            empty.set(window);
        }
    }

    private void tellAllOnce(Item.Marked marked, long[] counts) {
        long told = Arrays.stream(counts).max().orElseThrow();
        if (++counts[marked.partition()] > told) {
            hands.forEach(hand -> hand.add(marked));
        }
    }

    /** A window that had an end before the stages were turned on gets nothing until the others have had it too. */
    private int windowOf(Origin origin) {
        long[] endsSent = progress.endsSent();
        int window = endsSent.length == 1
                ? 0
                : new SplittableRandom(origin.offset() * 4099 + origin.partition()).nextInt(endsSent.length);
        int first = window;
        for (int other = 1; other < endsSent.length; other++) {
            int next = (first + other) % endsSent.length;
            window = endsSent[next] < endsSent[window] ? next : window;
        }
        return window;
    }
}
