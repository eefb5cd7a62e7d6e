package batchfeed.corpus;

import batchfeed.record.Body;
import batchfeed.record.Sentence;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * Draws each sentence at random from a pool of the next ones. That is a uniform shuffle of input that fits the pool, and
 * a local one of more. The pool holds Avro bytes, which are several times smaller than objects.
 */
final class Shuffled implements Sentences {
    private static final int BYTES_PER_ENTRY = 24;

    private final Sentences input;
    private final Random random;
    private final long poolBytes;
    private final List<Body> pool = new ArrayList<>();
    private long heldBytes;

    Shuffled(Sentences input, Random random, long poolBytes) {
        this.input = input;
        this.random = random;
        this.poolBytes = poolBytes;
    }

    @Override
    public @Nullable Sentence next() {
        while (heldBytes < poolBytes) {
            Sentence sentence = input.next();
            if (sentence == null) {
                break;
            }
            Body encoded = Body.of(sentence);
            pool.add(encoded);
            heldBytes += encoded.bytes().length + BYTES_PER_ENTRY;
        }
        if (pool.isEmpty()) {
            return null;
        }
        Collections.swap(pool, random.nextInt(pool.size()), pool.size() - 1);
        Body drawn = pool.remove(pool.size() - 1);
        heldBytes -= drawn.bytes().length + BYTES_PER_ENTRY;
        return drawn.sentence();
    }

    @Override
    public void close() {
        input.close();
    }
}
