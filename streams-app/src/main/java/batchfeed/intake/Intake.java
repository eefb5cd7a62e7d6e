package batchfeed.intake;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.Stages;
import batchfeed.protocol.Item;
import batchfeed.protocol.Marker;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.record.BadSentence;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.store.BufferedStore;
import batchfeed.store.Space;
import batchfeed.store.Store;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns what was posted into what the windows take: join, then holdout, then dedupe. A feed has one, and "earlier" means
 * its order. Its whole state is in its store after {@link #save()}. Not safe on several threads.
 */
public final class Intake {
    private static final byte[] EPOCHS_KEY = Space.EPOCHS.key().toBytes();

    private final Stages stages;
    private final Holdout holdout;
    private final BufferedStore store;
    private final Consumer<Item> out;
    private final StageCounts counts = new StageCounts();
    private final Join join;
    private final Dedupe dedupe;
    private final long[] epochs;
    private Forgotten forgotten = Forgotten.NOTHING;

    /** @param ends each sentence partition's end markers so far, for a store that is new */
    public Intake(FeedConfig config, Holdout holdout, Store state, long[] ends, Consumer<Item> out) {
        this.stages = config.stages();
        this.holdout = holdout;
        this.store = new BufferedStore(state);
        this.out = out;
        byte[] stored = store.get(EPOCHS_KEY);
        epochs = stored == null ? ends.clone() : new AvroInput(stored, 0).longs();
        dedupe = new Dedupe(config, store);
        join = new Join(config, store, counts, new Join.Next() {
            @Override
            public void admit(Candidate sentence, long now) {
                Intake.this.admit(sentence, now);
            }

            @Override
            public void withdraw(Candidate old) {
                dedupe.forget(old);
                out.accept(new Item.Withdrawn(requireNonNull(old.sentence().id())));
            }

            @Override
            public void refuse(Item.Refused refusal) {
                Intake.this.refuse(refusal);
            }
        });
    }

    /** The half that an entry of the intake's store holds, if it still waits in the join. */
    public static Item.@Nullable Posted waitingHalf(byte[] key, byte @Nullable [] stored) {
        return Join.waitingHalf(key, stored);
    }

    /** These count as never seen from now on. The join is cleared of them by {@link #sweepSome()}. */
    public void forget(Forgotten latest) {
        if (latest.version() != forgotten.version()) {
            forgotten = latest;
            join.forget(latest);
        }
    }

    public boolean isSweeping() {
        return join.isSweeping();
    }

    public void sweepSome() {
        join.sweepSome();
    }

    public void accept(Item item, long now) {
        if (item instanceof Item.Posted posted && forgotten.has(posted.origin(), posted.body(), posted.retried())) {
            return;
        }
        if (item instanceof Item.Posted posted
                && (stages.join() != null
                        || stages.dedupe() != null
                        || !stages.holdout().isEmpty())) {
            try {
                accept(posted, now);
            } catch (BadSentence fault) {
                refuse(new Item.Refused(Rejected.of(fault, posted.origin(), posted.body())));
            }
            return;
        }
        if (item instanceof Item.Marked marked && marked.marker() == Marker.END) {
            epochs[marked.partition()]++;
        }
        out.accept(item);
    }

    /** The ends that every sentence partition has had. */
    public long ends() {
        return Arrays.stream(epochs).min().orElseThrow();
    }

    /** The halves that wait for their other half. */
    public long waiting() {
        return join.waiting();
    }

    /** When the join's oldest id expires; {@code Long.MAX_VALUE} if it has none. */
    public long joinDue() {
        return join.due();
    }

    /** When dedupe's oldest sentence does. */
    public long dedupeDue() {
        return dedupe.due();
    }

    /**
     * Expires a few hundred ids or sentences, and tells whether any were due.
     *
     * @param horizon all that had been posted by this time has been accepted
     */
    public boolean expireSome(long horizon, long now) {
        if (join.due() <= horizon) {
            join.expireOldest(now);
        } else if (dedupe.due() <= now) {
            dedupe.expireOldest();
        } else {
            return false;
        }
        return true;
    }

    public void save() {
        join.save();
        dedupe.save();
        store.put(EPOCHS_KEY, new AvroOutput(32).longs(epochs).toBytes());
        store.save();
    }

    /** What each stage has done since this was made, for people. */
    public List<String> summary() {
        return counts.lines(stages);
    }

    private void accept(Item.Posted posted, long now) {
        Origin origin = posted.origin();
        Candidate record = new Candidate(
                posted.body().sentence(), posted, origin.input() == null ? epochs[origin.partition()] : 0);
        String id = record.sentence().id();
        if (stages.join() == null || id == null || id.isEmpty()) {
            admit(record, now);
        } else {
            join.accept(record, id, now);
        }
    }

    private void admit(Candidate sentence, long now) {
        String objection = stages.holdout().isEmpty() ? null : holdout.objection(sentence.sentence());
        if (objection != null) {
            refuse(sentence.rejected(Reason.HELD_OUT, objection));
            return;
        }
        Origin earlier = stages.dedupe() == null ? null : dedupe.earlierThan(sentence, now, forgotten);
        if (earlier != null) {
            refuse(sentence.rejected(Reason.DUPLICATE, "it repeats the sentence at position " + earlier.inWords()));
        } else {
            out.accept(sentence.posted());
        }
    }

    private void refuse(Item.Refused refusal) {
        counts.rejected.merge(refusal.rejected().code(), 1L, Long::sum);
        out.accept(refusal);
    }
}
