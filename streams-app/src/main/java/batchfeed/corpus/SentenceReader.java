package batchfeed.corpus;

import batchfeed.record.Sentence;
import batchfeed.text.BadLine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One file in one format. */
interface SentenceReader {
    /**
     * The next sentence, or null at the end.
     *
     * @throws BadLine if the next record is malformed; calling again goes on after it
     */
    @Nullable
    Sentence next();

    /** Blames the sentence last read. */
    BadLine bad(String cause);

    /** What to tell a user whose file gave none of these fields. */
    String adviceOn(List<String> missing);
}
