package batchfeed.transform;

import batchfeed.primitive.Api;
import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import java.util.random.RandomGenerator;

/** Rewrites one sentence. It is called on many threads, and again after a crash, so it must keep no state. */
@Api
public interface Transform {
    /**
     * Gives the sentence to batch in this one's place. Any field may be absent.
     *
     * @param random the only source of chance allowed: it repeats when a window is replayed
     * @throws BadSentence to reject the sentence, usually with {@link Reason#FILTERED}
     */
    Sentence apply(Sentence sentence, RandomGenerator random);

    /** Whether the modes {@code eval} and {@code inference}, and {@code vocab}, leave it out. */
    default boolean trainOnly() {
        return false;
    }
}
