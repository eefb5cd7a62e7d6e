package batchfeed.tokenize;

import batchfeed.error.Wording;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The boundary to the native tokenizers. They take some 500 bytes outside the heap for each byte of text, so all
 * threads together may have only so much text in them.
 */
public final class NativeCalls {
    public static final int MOST_BYTES = 192 << 10;

    /** Calls this small pass freely. */
    private static final int FEW_BYTES = 4096;

    private static final Semaphore ROOM = new Semaphore(MOST_BYTES, true);

    private NativeCalls() {}

    /**
     * @param reader turns the library's result into ours
     * @throws BadSentence if the library fails, as one without an unknown token does on some texts
     */
    public static <N, T> T run(int bytes, Supplier<N> call, Function<N, T> reader) {
        if (bytes <= FEW_BYTES) {
            return reader.apply(attempt(call));
        }
        int share = Math.min(bytes, MOST_BYTES);
        ROOM.acquireUninterruptibly(share);
        try {
            return reader.apply(attempt(call));
        } finally {
            ROOM.release(share);
        }
    }

    /** A text's length in UTF-8. */
    public static int bytes(String text) {
        int bytes = text.length();
        for (int i = 0; i < text.length(); i++) {
            char character = text.charAt(i);
            bytes += character < 0x80 ? 0 : character < 0x800 || Character.isSurrogate(character) ? 1 : 2;
        }
        return bytes;
    }

    private static <N> N attempt(Supplier<N> call) {
        try {
            return call.get();
        } catch (RuntimeException e) {
            throw new BadSentence(
                    Reason.TOKENIZER_FAILED,
                    "the tokenizer failed on this sentence: " + Wording.shorten(String.valueOf(e.getMessage()), 200));
        }
    }
}
