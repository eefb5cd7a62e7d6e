package batchfeed.tokenize;

import batchfeed.record.Utf8List;
import java.util.Arrays;
import java.util.List;

/**
 * One sentence at a time, as the stretches that the cache knows it by. They lie end to end in a reused array, which is
 * far quicker to read by the character than a string.
 */
final class Stretches {
    private char[] chars = new char[256];
    private int[] ends = new int[64];
    private long[] keys = new long[64];
    private int count;

    /** Cuts before each space that follows a visible character. */
    Stretches ofText(String text) {
        int length = text.length();
        char[] all = begin(length);
        text.getChars(0, length, all, 0);
        int start = 0;
        long key = ShortWords.EMPTY_KEY;
        int allBits = 0;
        for (int i = 0; i < length; i++) {
            char character = all[i];
            if (character == ' ' && i > 0 && isVisible(all[i - 1])) {
                cut(i, ShortWords.keyIfShort(key, i - start, allBits));
                start = i;
                key = ShortWords.EMPTY_KEY;
                allBits = 0;
            }
            key = ShortWords.extend(key, character);
            allBits |= character;
        }
        cut(length, ShortWords.keyIfShort(key, length - start, allBits));
        return this;
    }

    /** Whether {@link #ofText} cuts here. */
    static boolean cutsAt(String text, int place) {
        return text.charAt(place) == ' ' && place > 0 && isVisible(text.charAt(place - 1));
    }

    Stretches ofWords(List<String> words) {
        if (words instanceof Utf8List encoded) {
            return ofEncoded(encoded);
        }
        int length = 0;
        for (String word : words) {
            length += word.length();
        }
        begin(length);
        int at = 0;
        for (String word : words) {
            at = append(word, at);
        }
        return this;
    }

    int count() {
        return count;
    }

    char[] chars() {
        return chars;
    }

    int end(int stretch) {
        return ends[stretch];
    }

    /** Its key among the {@link ShortWords}. */
    long key(int stretch) {
        return keys[stretch];
    }

    private Stretches ofEncoded(Utf8List words) {
        byte[] bytes = words.bytes();
        char[] all = begin(words.span());
        int at = 0;
        for (int word = 0; word < words.size(); word++) {
            int start = words.start(word);
            int length = words.end(word) - start;
            long key = ShortWords.EMPTY_KEY;
            int allBits = 0;
            for (int i = 0; i < length; i++) {
                byte next = bytes[start + i];
                all[at + i] = (char) next;
                key = ShortWords.extend(key, next);
                allBits |= next;
            }
            if (allBits < 0) { // Outside ASCII, a byte is not a character.
                at = append(words.get(word), at);
            } else {
                at += length;
                cut(at, ShortWords.keyIfShort(key, length, allBits));
            }
        }
        return this;
    }

    private int append(String word, int at) {
        word.getChars(0, word.length(), chars, at);
        cut(at + word.length(), ShortWords.keyOf(word));
        return at + word.length();
    }

    private char[] begin(int length) {
        count = 0;
        if (chars.length < length) {
            chars = new char[Math.max(length, 2 * chars.length)];
        }
        return chars;
    }

    private void cut(int end, long key) {
        if (count == ends.length) {
            ends = Arrays.copyOf(ends, 2 * count);
            keys = Arrays.copyOf(keys, 2 * count);
        }
        ends[count] = end;
        keys[count++] = key;
    }

    /** A run of white space can be one token, and normalizers drop or blank control characters, so neither is cut. */
    private static boolean isVisible(char character) {
        if (character < 0x7F) {
            return character > ' ';
        }
        int type = Character.getType(character);
        return type != Character.CONTROL && type != Character.FORMAT && !Character.isSpaceChar(character);
    }
}
