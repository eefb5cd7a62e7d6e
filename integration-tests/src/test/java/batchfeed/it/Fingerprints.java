package batchfeed.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;

/** A set of texts that keeps only 64 bits of each, so that the audit can remember tens of millions. */
final class Fingerprints {
    private long[] slots = new long[1024];
    private int size;

    /** Tells whether the text is new. */
    boolean add(String text) {
        long fingerprint = of(text);
        int slot = slotOf(fingerprint);
        if (slots[slot] != 0) {
            return false;
        }
        slots[slot] = fingerprint;
        if (++size > slots.length / 4 * 3) {
            grow();
        }
        return true;
    }

    boolean contains(String text) {
        return slots[slotOf(of(text))] != 0;
    }

    private void grow() {
        long[] old = slots;
        slots = new long[2 * old.length];
        for (long fingerprint : old) {
            if (fingerprint != 0) {
                slots[slotOf(fingerprint)] = fingerprint;
            }
        }
    }

    private int slotOf(long fingerprint) {
        int slot = (int) fingerprint & (slots.length - 1);
        while (slots[slot] != 0 && slots[slot] != fingerprint) {
            slot = (slot + 1) & (slots.length - 1);
        }
        return slot;
    }

    /** Never 0, which marks a free slot. */
    private static long of(String text) {
        return Hashing.farmHashFingerprint64().hashBytes(text.getBytes(UTF_8)).asLong() | Long.MIN_VALUE;
    }
}
