package batchfeed.tokenize;

/**
 * Where a text is cut into the words that the cache knows it by: before each space that follows a visible character. So
 * a word includes the space before it.
 */
final class WordCuts {
    private WordCuts() {}

    static boolean cutsAt(String text, int place) {
        return text.charAt(place) == ' ' && place > 0 && isVisible(text.charAt(place - 1));
    }

    static boolean cutsAt(char[] text, int place) {
        return text[place] == ' ' && place > 0 && isVisible(text[place - 1]);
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
