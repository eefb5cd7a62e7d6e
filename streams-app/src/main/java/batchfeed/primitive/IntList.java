package batchfeed.primitive;

import java.util.Arrays;

/** A growing list of ints without boxing. */
public final class IntList {
    private int[] items = new int[32];
    private int size;

    public void add(int item) {
        reserve(1);
        items[size++] = item;
    }

    public void add(int first, int second, int third) {
        reserve(3);
        items[size] = first;
        items[size + 1] = second;
        items[size + 2] = third;
        size += 3;
    }

    public void addAll(int[] more) {
        reserve(more.length);
        System.arraycopy(more, 0, items, size, more.length);
        size += more.length;
    }

    public int size() {
        return size;
    }

    /** Drops every item from this place on. */
    public void keepFirst(int count) {
        size = count;
    }

    public int[] toArray() {
        return Arrays.copyOf(items, size);
    }

    private void reserve(int count) {
        if (size + count > items.length) {
            items = Arrays.copyOf(items, Math.max(size + count, items.length * 2));
        }
    }
}
