package batchfeed.corpus;

import batchfeed.error.Wording;
import batchfeed.record.Limits;
import batchfeed.text.BadLine;
import batchfeed.text.LineReader;
import java.nio.CharBuffer;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The lines of a file that has a word a line and a break after each sentence. A bad line spoils its whole sentence. */
final class Blocks {
    private final LineReader lines;
    private final Predicate<CharBuffer> isBreak;
    private boolean spoiled;

    Blocks(LineReader lines, Predicate<CharBuffer> isBreak) {
        this.lines = lines;
        this.isBreak = isBreak;
    }

    /** Hands over the lines of the next block, and tells whether there was one. */
    boolean next(Consumer<CharBuffer> eachLine) {
        long length = 0;
        try {
            for (CharBuffer line = lines.nextInPlace(); line != null; line = lines.nextInPlace()) {
                if (isBreak.test(line)) {
                    spoiled = false;
                    if (length > 0) {
                        return true;
                    }
                } else if (!spoiled) {
                    length += line.length();
                    if (length > Limits.SENTENCE_BYTES) {
                        throw lines.bad("the sentence has more than " + Wording.count(Limits.SENTENCE_BYTES, "byte")
                                + ", which is the limit; put an empty line after each sentence");
                    }
                    eachLine.accept(line);
                }
            }
            return length > 0;
        } catch (BadLine e) {
            spoiled = true;
            throw e;
        }
    }
}
