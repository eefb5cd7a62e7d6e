package batchfeed.record;

/**
 * A sentence in a window.
 *
 * @param window the window in which it arrived
 * @param place its place there; the two decide its random draws
 */
public record Entry(Kind kind, Origin origin, Body body, long window, int place) {
    /** Stored by ordinal: only append. */
    public enum Kind {
        FRESH,
        DRAWN,
        /** It takes the earlier sentences with its id out of the window. */
        WITHDRAWAL
    }
}
