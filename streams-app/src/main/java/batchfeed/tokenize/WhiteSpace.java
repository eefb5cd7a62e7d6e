package batchfeed.tokenize;

/** Unicode's White_Space property, which {@link Character#isWhitespace} is not. */
public final class WhiteSpace {
    private WhiteSpace() {}

    public static boolean is(int point) {
        return Character.isSpaceChar(point) || (point >= '\t' && point <= '\r') || point == 0x85;
    }
}
