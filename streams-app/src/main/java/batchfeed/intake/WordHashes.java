package batchfeed.intake;

import java.lang.Character.UnicodeScript;
import java.text.Normalizer;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * A text's words, each as a 64-bit hash: its runs of letters, marks and digits after NFKC and case folding. In scripts
 * without spaces, each character is a word. Dedupe stores digests of these, so they must never change.
 */
final class WordHashes {
    private static final Set<UnicodeScript> UNSPACED = EnumSet.of(
            UnicodeScript.HAN,
            UnicodeScript.HIRAGANA,
            UnicodeScript.KATAKANA,
            UnicodeScript.BOPOMOFO,
            UnicodeScript.YI,
            UnicodeScript.THAI,
            UnicodeScript.LAO,
            UnicodeScript.KHMER,
            UnicodeScript.MYANMAR,
            UnicodeScript.TIBETAN);
    private static final int FIRST_UNSPACED = 0x0E00;

    /** Normalizing takes time in the square of a run of combining marks, so it gets a piece at a time. */
    private static final int PIECE = 1024;

    private final LongStream.Builder words = LongStream.builder();
    private long word;
    private boolean inWord;

    private WordHashes() {}

    static long[] of(List<String> texts) {
        WordHashes hashes = new WordHashes();
        for (String text : texts) {
            for (int start = 0; start < text.length(); ) {
                int end = pieceEnd(text, start);
                Normalizer.normalize(text.substring(start, end), Normalizer.Form.NFKC)
                        .codePoints()
                        .forEach(hashes::fold);
                start = end;
            }
            hashes.endWord();
        }
        return hashes.words.build().toArray();
    }

    static long extend(long hash, long next) {
        long mixed = (hash ^ next) * 0x9E3779B97F4A7C15L + 1;
        return mixed ^ (mixed >>> 29);
    }

    /** Where nothing composes, if there is such a place nearby. */
    private static int pieceEnd(String text, int start) {
        int end = Math.min(text.length(), start + PIECE);
        for (int place = end; end < text.length() && place > start + PIECE / 2; place--) {
            if (text.charAt(place) < 0x300 || Character.isIdeographic(text.charAt(place))) {
                return place;
            }
        }
        return end < text.length() && Character.isLowSurrogate(text.charAt(end)) ? end + 1 : end;
    }

    /** Upper case joins what Unicode's folding does, such as ß and ss, or the two small sigmas. */
    private void fold(int point) {
        int lower = Character.toLowerCase(point);
        if (lower < 0x80 || !Character.isLowerCase(lower)) {
            add(lower);
        } else {
            Character.toString(lower)
                    .toUpperCase(Locale.ROOT)
                    .codePoints()
                    .map(Character::toLowerCase)
                    .forEach(this::add);
        }
    }

    private void add(int point) {
        boolean isPart = switch (Character.getType(point)) {
            case Character.NON_SPACING_MARK,
                    Character.COMBINING_SPACING_MARK,
                    Character.ENCLOSING_MARK,
                    Character.LETTER_NUMBER,
                    Character.OTHER_NUMBER -> true;
            default -> Character.isLetterOrDigit(point);
        };
        boolean standsAlone = point >= FIRST_UNSPACED && UNSPACED.contains(UnicodeScript.of(point));
        if (!isPart || standsAlone) {
            endWord();
        }
        if (isPart) {
            word = extend(word, point);
            inWord = true;
        }
        if (standsAlone) {
            endWord();
        }
    }

    private void endWord() {
        if (inWord) {
            words.add(word);
        }
        word = 0;
        inWord = false;
    }
}
