package batchfeed.tokenize;

import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import java.util.Arrays;

/**
 * Finds where the parts of a text start among its tokens, by comparing the ids of the text before each part with the
 * whole's. Tokenizing each such prefix anew would take quadratic time, so a {@link Seam} joins each part, with a little
 * of the text before it, to the last prefix.
 */
final class PartStarts {
    private static final int CONTEXT = 96;

    /** Bounds the characters tokenized, beside eight times the text, where seams keep failing. */
    private static final long SPARE_WORK = 1 << 24;

    private final Tokenizing tokenizing;
    private final Engine engine;
    private final String text;
    private final int[] whole;
    private long workLeft;

    // The ids of the text up to prefixEnd, and how many of them are the whole's.
    private int[] prefix = {};
    private int length;
    private int prefixEnd;
    private int agreed;

    PartStarts(Tokenizing tokenizing, Engine engine, String text, int[] whole) {
        this.tokenizing = tokenizing;
        this.engine = engine;
        this.text = text;
        this.whole = whole;
        this.workLeft = 8L * text.length() + SPARE_WORK;
    }

    /** For BPE dropout, where no two runs agree: a part starts at the first token that reaches into it. */
    static int[] byOffsets(String text, int[] offsets, int[] places) {
        int[] starts = new int[places.length];
        int token = 0;
        int codePoint = 0;
        for (int part = 0; part < places.length; part++) {
            codePoint += text.codePointCount(part == 0 ? 0 : places[part - 1], places[part]);
            while (2 * token < offsets.length && offsets[2 * token + 1] <= codePoint) {
                token++;
            }
            starts[part] = token;
        }
        return starts;
    }

    int[] of(int[] places) {
        int[] starts = new int[places.length];
        for (int part = 0; part < places.length; part++) {
            if (agreed < whole.length && places[part] > prefixEnd) {
                extendTo(places[part]);
            }
            starts[part] = agreed;
        }
        return starts;
    }

    private void extendTo(int end) {
        for (long context = CONTEXT; engine.resumes() && context < prefixEnd; context *= 2) {
            int start = cutNear(prefixEnd - (int) context);
            if (text.substring(start, prefixEnd).isBlank()) {
                spend(prefixEnd - start);
                continue; // What ends a run of white space can change all its tokens.
            }
            int[] overlap = ids(start, prefixEnd, Tokenizing.ALL);
            Seam seam = new Seam(engine, prefix, length, overlap);
            int[] later = seam.isPossible() ? ids(start, end, whole.length + overlap.length) : new int[0];
            int place = seam.place(later);
            if (place != Seam.NONE) {
                replaceFrom(length - seam.dropped(place), later, place, end);
                return;
            }
        }
        replaceFrom(0, ids(0, end, whole.length), 0, end);
    }

    private void replaceFrom(int kept, int[] later, int from, int end) {
        length = kept + later.length - from;
        if (length > prefix.length) {
            prefix = Arrays.copyOf(prefix, Math.max(length, Math.min(2 * prefix.length, whole.length)));
        }
        System.arraycopy(later, from, prefix, kept, later.length - from);
        prefixEnd = end;
        agreed = Math.min(agreed, kept);
        while (agreed < Math.min(length, whole.length) && prefix[agreed] == whole[agreed]) {
            agreed++;
        }
    }

    /** At a space if there is one, which keeps halves of words out of the cache. */
    private int cutNear(int place) {
        for (int near = place; near > Math.max(0, place - CONTEXT / 4); near--) {
            if (WordCuts.cutsAt(text, near)) {
                return near;
            }
        }
        return Seam.characterStart(text, place);
    }

    private int[] ids(int from, int to, int enough) {
        spend(to - from);
        return tokenizing.now(text.substring(from, to), Detail.IDS, enough).ids;
    }

    private void spend(int characters) {
        workLeft -= characters;
        if (workLeft < 0) {
            throw new BadSentence(
                    Reason.TOO_LARGE, "the sentence has too many segments to tell their tokens apart; post fewer");
        }
    }
}
