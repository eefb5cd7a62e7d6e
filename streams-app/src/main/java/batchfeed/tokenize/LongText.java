package batchfeed.tokenize;

import batchfeed.error.Wording;
import batchfeed.primitive.IntList;
import batchfeed.record.BadSentence;
import batchfeed.record.Limits;
import batchfeed.record.Reason;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Tokenizes a long text piece by piece, until there are enough tokens, so that memory does not grow with the text. It
 * is cut at spaces if the tokenizer allows. What remains too long for the engine is taken in overlapping windows, which
 * a {@link Seam} joins.
 */
final class LongText {
    /** The characters that are tokenized at once. */
    static final int BLOCK = 32 << 10;

    private static final int OVERLAP = 2048;

    /** In a run of one character, a window must start in step with the tokens. */
    private static final int STARTS_TRIED = 32;

    /** No seam lies beside this much white space, since what ends a run of it can change all its tokens. */
    private static final int BLANK_EDGE = 4;

    /** All the tokens of a text this long take tens of megabytes, so threads take turns. */
    private static final int HUGE = 512 << 10;

    private static final Object TURN = new Object();

    private final Engine engine;
    private final String text;
    private final Detail detail;
    private final int enough;
    private final IntList ids = new IntList();
    private final IntList wordEnds = new IntList();
    private final IntList offsets = new IntList();
    private boolean partial;
    private int counted;
    private int codePoints;

    LongText(Engine engine, String text, Detail detail, int enough) {
        this.engine = engine;
        this.text = text;
        this.detail = detail;
        this.enough = enough;
    }

    /** @param blocks tokenizes up to {@link #BLOCK} characters */
    Tokens tokens(Function<String, Tokens> blocks) {
        if (text.length() < HUGE) {
            return gather(blocks);
        }
        synchronized (TURN) {
            return gather(blocks);
        }
    }

    private Tokens gather(Function<String, Tokens> blocks) {
        int from = 0;
        while (from < text.length() && ids.size() < enough) {
            int to = blockEnd(from);
            if (to - from <= BLOCK) {
                Tokens block = blocks.apply(text.substring(from, to));
                for (int end : block.wordEnds) {
                    wordEnds.add(ids.size() + end);
                }
                append(block, 0, block.ids.length, from);
            } else {
                uncut(from, to);
                if (detail == Detail.WORD_ENDS && engine.splitsAtSpaces()) {
                    wordEnds.add(ids.size());
                }
            }
            from = to;
        }
        Tokens tokens = new Tokens(ids.toArray());
        tokens.wordEnds = wordEnds.toArray();
        tokens.offsets = offsets.toArray();
        tokens.partial = partial || from < text.length();
        return tokens;
    }

    /** The last cut within a block, or else the first one after it. A token's offsets can depend on its being first. */
    private int blockEnd(int from) {
        if (text.length() - from <= BLOCK || !engine.splitsAtSpaces() || detail == Detail.OFFSETS) {
            return text.length();
        }
        for (int place = from + BLOCK; place > from; place--) {
            if (WordCuts.cutsAt(text, place)) {
                return place;
            }
        }
        int place = from + BLOCK;
        while (place < text.length() && !WordCuts.cutsAt(text, place)) {
            place++;
        }
        return place;
    }

    /** Where no seam is found the window grows, until the engine cannot take it. */
    private void uncut(int from, int to) {
        int start = from;
        boolean atOnce = fits(from, to, engine.resumes() ? 2 * BLOCK : engine.mostBytes());
        int end = atOnce ? to : advance(start, BLOCK, to);
        int given = 0;
        Tokens window = window(start, end);
        while (end < to) {
            int nextEnd = advance(end, BLOCK, to);
            Joint joint = join(window, end, nextEnd);
            int kept = joint == null ? given : window.ids.length - joint.dropped();
            boolean suffices = ids.size() + kept - given >= enough;
            if (joint == null || kept < given || !(suffices || engine.resumes())) {
                end = nextEnd;
                window = window(start, end);
                continue;
            }
            append(window, given, kept, start);
            if (suffices) {
                partial = true;
                return;
            }
            window = joint.window();
            given = joint.place();
            start = joint.start();
            end = nextEnd;
        }
        append(window, given, window.ids.length, start);
    }

    /** The next window, where it starts in the text, and its seam with the one before. */
    private record Joint(Tokens window, int start, int place, int dropped) {}

    private @Nullable Joint join(Tokens earlier, int end, int nextEnd) {
        for (int shift = 0; shift < STARTS_TRIED; shift++) {
            int start = Seam.characterStart(text, end - OVERLAP - shift);
            String overlap = text.substring(start, end);
            if (overlap.substring(0, BLANK_EDGE).isBlank()) {
                continue;
            }
            Seam seam = new Seam(engine, earlier.ids, earlier.ids.length, engine.ids(overlap));
            if (seam.isPossible()) {
                Tokens later = window(start, nextEnd);
                int place = seam.place(later.ids);
                boolean endsInBlank = overlap.substring(OVERLAP / 2).isBlank();
                return place == Seam.NONE || endsInBlank ? null : new Joint(later, start, place, seam.dropped(place));
            }
        }
        return null;
    }

    private int advance(int place, int distance, int to) {
        return Seam.characterStart(text, Math.min(to, place + distance));
    }

    private boolean fits(int from, int to, int bytes) {
        return to - from <= bytes && NativeCalls.bytes(text.substring(from, to)) <= bytes;
    }

    private Tokens window(int from, int to) {
        if (!fits(from, to, engine.mostBytes())) {
            throw new BadSentence(
                    Reason.TOO_LARGE,
                    "over " + Wording.number(engine.mostBytes()) + " bytes of the text can only be tokenized as one"
                            + " piece, which takes too much memory; post it as several sentences");
        }
        return Tokens.of(engine, text.substring(from, to), detail);
    }

    /** @param start where the piece starts in the text; it never goes back */
    private void append(Tokens piece, int from, int to, int start) {
        if (ids.size() + to - from > Limits.SENTENCE_BYTES) { // A normalizer can make 18 characters of one.
            throw new BadSentence(
                    Reason.TOO_LARGE,
                    "the text has over " + Wording.number(Limits.SENTENCE_BYTES)
                            + " tokens; post it as several sentences");
        }
        for (int i = from; i < to; i++) {
            ids.add(piece.ids[i]);
        }
        if (detail == Detail.OFFSETS) {
            codePoints += text.codePointCount(counted, start);
            counted = start;
            for (int i = 2 * from; i < 2 * to; i++) {
                offsets.add(codePoints + piece.offsets[i]);
            }
        }
    }
}
