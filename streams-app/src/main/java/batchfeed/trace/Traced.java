package batchfeed.trace;

import batchfeed.record.Origin;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import org.jspecify.annotations.Nullable;

/** One thing that became of a posted sentence. */
public sealed interface Traced {
    Origin origin();

    /** As posted, with a join's halves merged. Null if trim or retention has deleted it, or it could not be read. */
    @Nullable
    Sentence sentence();

    /** @param row its place among the rows that are not forgotten */
    record InBatch(
            long batch,
            int row,
            boolean drawn,
            Origin origin,
            @Nullable String id,
            @Nullable Sentence sentence) implements Traced {}

    record Refused(Rejected rejected) implements Traced {
        @Override
        public Origin origin() {
            return rejected.origin();
        }

        @Override
        public @Nullable Sentence sentence() {
            return rejected.sentence();
        }
    }

    /** A record that is in no batch and no reject. */
    record Unbatched(State state, Origin origin, Sentence sentence) implements Traced {}

    enum State {
        /** Unread, waiting for its other half, or in an open window. */
        WAITING,
        /** Its source is a pool's name. */
        POOLED,
        /** It is older than the oldest batch, so its own has been deleted. */
        TRIMMED
    }
}
