package batchfeed.tokenize;

import batchfeed.record.Utf8List;
import java.util.List;

/**
 * One sentence at a time, as the stretches that the cache knows it by. They lie end to end in a reused array, which is
 * far quicker to read by the character than a string.
 */
final class Stretches {
    private char[] chars = new char[256];
    private final IntList ends = new IntList();
    private final IntList hashes = new IntList();

    /** Cuts before each space that follows a visible character. */
    Stretches ofText(String text) {
        int length = text.length();
        char[] all = begin(length);
        text.getChars(0, length, all, 0);
        int hash = 0;
        for (int i = 0; i < length; i++) {
            if (all[i] == ' ' && i > 0 && isVisible(all[i - 1])) {
                cut(i, hash);
                hash = 0;
            }
            hash = 31 * hash + all[i];
        }
        cut(length, hash);
        return this;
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

    private Stretches ofEncoded(Utf8List words) {
        byte[] bytes = words.bytes();
        char[] all = begin(words.span());
        int at = 0;
        for (int word = 0; word < words.size(); word++) {
            int start = words.start(word);
            int length = words.end(word) - start;
            int hash = 0;
            int signs = 0;
            for (int i = 0; i < length; i++) {
                byte next = bytes[start + i];
                all[at + i] = (char) next;
                hash = 31 * hash + next;
                signs |= next;
            }
            if (signs < 0) { // Outside ASCII, a byte is not a character.
                at = append(words.get(word), at);
            } else {
                at += length;
                cut(at, hash);
            }
        }
        return this;
    }

    private int append(String word, int at) {
        word.getChars(0, word.length(), chars, at);
        cut(at + word.length(), word.hashCode());
        return at + word.length();
    }

    int count() {
        return ends.size();
    }

    char[] chars() {
        return chars;
    }

    int end(int stretch) {
        return ends.get(stretch);
    }

    /** As {@link String#hashCode()} gives it. */
    int hash(int stretch) {
        return hashes.get(stretch);
    }

    private char[] begin(int length) {
        ends.keepFirst(0);
        hashes.keepFirst(0);
        if (chars.length < length) {
            chars = new char[Math.max(length, 2 * chars.length)];
        }
        return chars;
    }

    private void cut(int end, int hash) {
        ends.add(end);
        hashes.add(hash);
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
