package batchfeed.tokenize;

import batchfeed.primitive.IntList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the ids of words. Tokenizing costs some twenty times a lookup, and nearly every word has been seen before.
 *
 * <p>A lookup runs some twenty times a sentence, so it takes a stretch of the sentence and allocates nothing, which no
 * general cache offers. Most English words are among the {@link ShortWords}. Any other entry is one immutable char array
 * (the word's length, its chars, then two chars an id), so a hit touches two cache lines and threads need no lock. A
 * word can sit in one of four slots; when all are taken, a random one goes. That bounds memory and the cost of a lookup
 * whatever the input. A race can lose an entry or store one twice, but never changes a result.
 */
final class WordCache {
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

    /**
     * Begins the lookups of a sentence's stretches. The loads of this plain loop overlap, where whole lookups would wait
     * for memory one after another.
     *
     * @param found receives what {@link #appendTo} needs for each
     */
    void probe(Stretches stretches, long[] found) {
        for (int i = 0; i < stretches.count(); i++) {
            found[i] = shortWords.get(stretches.key(i));
        }
    }

    /** Appends the ids of a stretch of text, if they are known. */
    boolean appendTo(IntList ids, char[] text, int from, int to, long found) {
        if (found != ShortWords.NONE) {
            ShortWords.append(found, ids);
            return true;
        }
        return appendLong(ids, text, from, to);
    }

    private boolean appendLong(IntList ids, char[] text, int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) {
            hash = 31 * hash + text[i];
        }
        int bucket = bucket(hash);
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

    void put(String word, int[] ids) {
        int size = 1 + word.length() + 2 * ids.length;
        if (shortWords.put(word, ids) || size > LONGEST_ENTRY) {
            return;
        }
        char[] entry = new char[size];
        entry[0] = (char) word.length();
        word.getChars(0, word.length(), entry, 1);
        int at = 1 + word.length();
        for (int id : ids) {
            entry[at++] = (char) (id >>> Character.SIZE);
            entry[at++] = (char) id;
        }
        int bucket = bucket(word.hashCode());
        int way = 0;
        while (way < WAYS && slots.getAcquire(bucket + way) != null) {
            way++;
        }
        slots.setRelease(
                bucket + (way < WAYS ? way : ThreadLocalRandom.current().nextInt(WAYS)), entry);
    }

    private int bucket(int hash) {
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
