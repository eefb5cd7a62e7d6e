package batchfeed.tokenize;

import java.util.Arrays;

/**
 * Joins the ids of two overlapping pieces of a text into those of the whole.
 *
 * <p>Cutting a text disturbs the tokens near the cut. So the overlap is tokenized on its own too: it ends where the
 * earlier piece ends and starts where the later one starts, which lines all three up without offsets. Where its tokens
 * are those of both pieces, neither cut is felt, and the pieces can be joined. If there is no such place, none is
 * guessed at.
 */
final class Seam {
    static final int NONE = -1;

    /** Tokens that must agree on each side of a seam. */
    private static final int MARGIN = 4;

    private final Engine engine;
    private final int[] overlap;
    private final int earliest;

    /** @param length how many of the earlier piece's ids count */
    Seam(Engine engine, int[] earlier, int length, int[] overlap) {
        this.engine = engine;
        this.overlap = overlap;
        int agreed = 0;
        while (agreed < Math.min(length, overlap.length)
                && earlier[length - 1 - agreed] == overlap[overlap.length - 1 - agreed]) {
            agreed++;
        }
        this.earliest = overlap.length - agreed + MARGIN;
    }

    /** False if no later piece could be joined. */
    boolean isPossible() {
        return placeBefore(overlap.length) != NONE;
    }

    /** The first of the later piece's tokens to keep, or {@link #NONE}. */
    int place(int[] later) {
        int differs = Arrays.mismatch(overlap, later);
        return placeBefore(differs < 0 ? overlap.length : differs);
    }

    /** How many tokens the earlier piece loses to a seam at this place. */
    int dropped(int place) {
        return overlap.length - place;
    }

    /** The nearest place, going back, that is not inside a surrogate pair. */
    static int characterStart(String text, int place) {
        return place > 0 && place < text.length() && Character.isLowSurrogate(text.charAt(place)) ? place - 1 : place;
    }

    private int placeBefore(int agreedEnd) {
        for (int place = earliest; place <= agreedEnd - MARGIN; place++) {
            if (engine.breaksBetween(overlap[place - 1], overlap[place])) {
                return place;
            }
        }
        return NONE;
    }
}
