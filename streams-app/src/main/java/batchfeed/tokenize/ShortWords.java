package batchfeed.tokenize;

import batchfeed.primitive.IntList;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * The ids of words of up to nine ASCII characters and three tokens, as most English words are. The word and its ids each
 * fit in a long, so a hit follows no pointer and compares no characters. On English text that saves about 1.4 of a feed's
 * 20 or so microseconds a sentence.
 *
 * <p>A slot is claimed once and never changes, so threads need no lock. The words that come first are mostly the common
 * ones; those that find no room go to the {@link WordCache}'s own slots.
 */
final class ShortWords {
    /** In place of the key of a word that is not short, and of the ids of one that is not here. */
    private static final long NONE = 0;

    /** The key of no characters. Its bit moves up as they are added, and so marks the length. */
    static final long EMPTY_KEY = 1;

    private static final int MOST_CHARACTERS = 9;
    private static final int CHARACTER_BITS = 7;
    private static final int MOST_IDS = 3;
    private static final int ID_BITS = 20;
    private static final int ID_MASK = (1 << ID_BITS) - 1;
    private static final int WAYS = 4;

    // Each slot is a key, then its ids: three fields, and above them their count plus one.
    private final AtomicLongArray slots;
    private final int shift;

    /** @param bits the logarithm of the number of slots */
    ShortWords(int bits) {
        slots = new AtomicLongArray(2 * ((1 << bits) + WAYS));
        shift = Long.SIZE - bits;
    }

    static long extend(long key, int character) {
        return (key << CHARACTER_BITS) | character;
    }

    /** @param allBits the word's characters, joined by bitwise or */
    static long keyIfShort(long key, int length, int allBits) {
        return length <= MOST_CHARACTERS && allBits >>> CHARACTER_BITS == 0 ? key : NONE;
    }

    static long keyOf(char[] text, int from, int to) {
        if (to - from > MOST_CHARACTERS) {
            return NONE;
        }
        long key = EMPTY_KEY;
        int allBits = 0;
        for (int i = from; i < to; i++) {
            key = extend(key, text[i]);
            allBits |= text[i];
        }
        return keyIfShort(key, to - from, allBits);
    }

    static long keyOf(byte[] utf8, int from, int to) {
        long key = EMPTY_KEY;
        int allBits = 0;
        for (int i = from; i < to; i++) {
            key = extend(key, utf8[i]);
            allBits |= utf8[i];
        }
        return keyIfShort(key, to - from, allBits);
    }

    /** Appends a word's ids, if they are here. */
    boolean appendTo(IntList ids, long key) {
        int first = slotOf(key);
        for (int slot = first; slot < first + 2 * WAYS && key != NONE; slot += 2) {
            if (slots.getAcquire(slot) == key) {
                return append(slots.getAcquire(slot + 1), ids);
            }
        }
        return false;
    }

    private static boolean append(long packed, IntList ids) {
        if (packed == NONE) {
            return false;
        }
        int size = ids.size() + (int) (packed >>> (MOST_IDS * ID_BITS)) - 1;
        // Adding all three and dropping the spare ones is quicker than a branch that cannot be predicted.
        ids.add(
                (int) packed & ID_MASK,
                (int) (packed >>> ID_BITS) & ID_MASK,
                (int) (packed >>> (2 * ID_BITS)) & ID_MASK);
        ids.keepFirst(size);
        return true;
    }

    /** Tells whether the word is here now. */
    boolean put(long key, int[] ids) {
        if (key == NONE || ids.length > MOST_IDS) {
            return false;
        }
        long packed = (ids.length + 1L) << (MOST_IDS * ID_BITS);
        for (int i = 0; i < ids.length; i++) {
            if (ids[i] >>> ID_BITS != 0) {
                return false;
            }
            packed |= (long) ids[i] << (i * ID_BITS);
        }
        int first = slotOf(key);
        for (int slot = first; slot < first + 2 * WAYS; slot += 2) {
            if (slots.compareAndSet(slot, NONE, key) || slots.getAcquire(slot) == key) {
                slots.setRelease(slot + 1, packed);
                return true;
            }
        }
        return false;
    }

    private int slotOf(long key) {
        return 2 * (int) ((key * 0x9E3779B97F4A7C15L) >>> shift);
    }
}
