package batchfeed.tokenize;

import batchfeed.primitive.IntList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the ids of words. Even where the tokenizer runs in Java, that saves 2 to 3 of a feed's 20 or so
 * microseconds on an English sentence with BERT, and 10 on a Russian one with XLM-R.
 *
 * <p>A lookup runs some twenty times a sentence, so it takes a part of the sentence and allocates nothing, which no
 * general cache offers. Most English words are among the {@link ShortWords}. Any other entry is one immutable char array
 * (the word's length, its chars, then two chars an id), so a hit touches two cache lines and threads need no lock. A
 * word can sit in one of four slots; when all are taken, a random one goes. That bounds memory and the cost of a lookup
 * whatever the input. A race can lose an entry or store one twice, but never changes a result.
 */
final class WordCache {
    static final int USUAL_BITS = 19;

    private static final int WAYS = 4;
    private static final int LONGEST_ENTRY = 72;

    private final AtomicReferenceArray<char @Nullable []> slots;
    private final ShortWords shortWords;
    private final int shift;

    /** @param bits the logarithm of the number of slots; short words get a quarter as many besides */
    WordCache(int bits) {
        slots = new AtomicReferenceArray<>(1 << bits);
        shortWords = new ShortWords(bits - 2);
        shift = Integer.SIZE - bits;
    }

    /** Appends the ids of a word, if they are known. */
    boolean appendTo(IntList ids, char[] text, int from, int to) {
        return appendShort(ids, ShortWords.keyOf(text, from, to)) || appendLong(ids, text, from, to);
    }

    /** Looks only among the {@link ShortWords}. */
    boolean appendShort(IntList ids, long key) {
        return shortWords.appendTo(ids, key);
    }

    /** Appends and remembers the ids that a step gives a word, unless it declines. */
    boolean learn(Step step, IntList ids, char[] text, int from, int to) {
        int[] found = step.ids(text, from, to);
        if (found != null) {
            put(text, from, to, found);
            ids.addAll(found);
        }
        return found != null;
    }

    /** Looks only among the other words. */
    boolean appendLong(IntList ids, char[] text, int from, int to) {
        if (to - from >= LONGEST_ENTRY) {
            return false;
        }
        int bucket = bucket(text, from, to);
        for (int way = 0; way < WAYS; way++) {
            char[] entry = slots.getAcquire(bucket + way);
            if (entry == null) {
                return false;
            }
            if (holds(entry, text, from, to)) {
                for (int i = 1 + to - from; i < entry.length; i += 2) {
                    ids.add((entry[i] << Character.SIZE) | entry[i + 1]);
                }
                return true;
            }
        }
        return false;
    }

    void put(char[] text, int from, int to, int[] ids) {
        int size = 1 + to - from + 2 * ids.length;
        if (size > LONGEST_ENTRY || shortWords.put(ShortWords.keyOf(text, from, to), ids)) {
            return;
        }
        char[] entry = new char[size];
        entry[0] = (char) (to - from);
        System.arraycopy(text, from, entry, 1, to - from);
        int at = 1 + to - from;
        for (int id : ids) {
            entry[at++] = (char) (id >>> Character.SIZE);
            entry[at++] = (char) id;
        }
        int bucket = bucket(text, from, to);
        int way = 0;
        while (way < WAYS && slots.getAcquire(bucket + way) != null) {
            way++;
        }
        slots.setRelease(
                bucket + (way < WAYS ? way : ThreadLocalRandom.current().nextInt(WAYS)), entry);
    }

    private int bucket(char[] text, int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) {
            hash = 31 * hash + text[i];
        }
        return ((hash * 0x9E3779B9) >>> shift) & -WAYS;
    }

    private static boolean holds(char[] entry, char[] text, int from, int to) {
        if (entry[0] != to - from) {
            return false;
        }
        for (int i = from; i < to; i++) {
            if (entry[1 + i - from] != text[i]) {
                return false;
            }
        }
        return true;
    }
}
