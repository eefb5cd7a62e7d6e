package batchfeed.primitive;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;

/** Cuts a list into pieces of work that are small by both count and bytes. */
public final class Slices {
    private Slices() {}

    /** Views of the list, in order. Each ends at {@code mostItems}, or with the item that brings it to {@code enoughBytes}. */
    public static <T> List<List<T>> of(List<T> items, int mostItems, int enoughBytes, ToIntFunction<T> bytesOf) {
        List<List<T>> slices = new ArrayList<>();
        int start = 0;
        long bytes = 0;
        for (int end = 1; end <= items.size(); end++) {
            bytes += bytesOf.applyAsInt(items.get(end - 1));
            if (end - start == mostItems || bytes >= enoughBytes || end == items.size()) {
                slices.add(items.subList(start, end));
                start = end;
                bytes = 0;
            }
        }
        return slices;
    }
}
