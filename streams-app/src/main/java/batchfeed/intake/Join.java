package batchfeed.intake;

import static java.util.Objects.requireNonNull;

import batchfeed.config.FeedConfig;
import batchfeed.config.Stages;
import batchfeed.protocol.Item;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Field;
import batchfeed.record.Forgotten;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import batchfeed.record.Sentence;
import batchfeed.store.Space;
import batchfeed.store.Store;
import batchfeed.store.SweptVersion;
import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Merges the records that share an id. An id is remembered for {@code wait}: from its first half until it is complete,
 * and again from each time that it goes on, so that it can be corrected.
 */
final class Join {
    /** Where the sentences go next. */
    interface Next {
        void admit(Candidate sentence, long now);

        /** A correction replaces this. */
        void withdraw(Candidate old);

        void refuse(Item.Refused refusal);
    }

    private record Known(Candidate sentence, boolean wentOn, long since) {
        static Known read(byte[] stored) {
            AvroInput in = new AvroInput(stored, 0);
            Item.Posted posted = new Item.Posted(Origin.read(in), Body.read(in), null);
            return new Known(new Candidate(posted.body().sentence(), posted, in.number()), in.bool(), in.number());
        }

        byte[] encode() {
            Body body = sentence.posted().body();
            return body.writeTo(sentence.origin().writeTo(new AvroOutput(body.bytes().length + 64)))
                    .number(sentence.epoch())
                    .bool(wentOn)
                    .number(since)
                    .toBytes();
        }
    }

    private static final int SWEPT_AT_A_TIME = 2048;
    private static final byte[] FIRST_KEY = Space.JOINED.key().toBytes();
    private static final byte[] WAITING_KEY = Space.JOIN_WAITING.key().toBytes();

    private final Store store;
    private final Next next;
    private final Expiry expiry;
    private final long wait;
    private final Sentence defaults;
    private final List<List<String>> needs;
    private final Set<Field<?>> read;
    private final StageCounts counts;
    private final SweptVersion swept;
    private Forgotten forgotten = Forgotten.NOTHING;
    private byte[] firstUnswept = FIRST_KEY;
    private long waiting;

    /** With the stage off, it only lets what still waits expire. */
    Join(FeedConfig config, Store store, StageCounts counts, Next next) {
        this.store = store;
        this.counts = counts;
        this.next = next;
        Stages.Join settings = config.stages().join();
        expiry = new Expiry(store, Space.JOIN_TIMES);
        wait = settings == null ? 0 : settings.patience().toMillis();
        defaults = settings == null ? Sentence.builder().build() : settings.defaults();
        needs = config.needs();
        read = Field.ALL.stream().filter(field -> config.reads(field.name())).collect(Collectors.toSet());
        swept = new SweptVersion(store);
        waiting = store.number(WAITING_KEY);
    }

    /** @throws BadSentence if the merged sentence would be too large */
    void accept(Candidate record, String id, long now) {
        byte[] key = Space.JOINED.key().string(Space.shortened(id)).toBytes();
        Origin retried = record.posted().retried();
        if (retried != null && store.get(correctedKey(retried)) != null) {
            next.refuse(record.rejected(Reason.DUPLICATE, "it has been corrected since it was rejected"));
            return;
        }
        Known known = recall(key);
        if (known == null) {
            keep(key, record, null, now);
            return;
        }
        Candidate old = known.sentence();
        Sentence merged = old.sentence().mergedWith(record.sentence());
        boolean changes = !Candidate.comparable(merged, read).equals(Candidate.comparable(old.sentence(), read));
        boolean isRetry = retried != null;
        boolean repeats = missing(record.sentence()).isEmpty() && (isRetry || record.epoch() > old.epoch());
        if (changes ? isRetry && known.wentOn() : !repeats) {
            next.refuse(record.rejected(
                    Reason.DUPLICATE,
                    "it " + (changes ? "has been corrected by" : "adds nothing to")
                            + " the sentence with its id at position "
                            + old.origin().inWords()));
            return;
        }
        Item.Posted posted = new Item.Posted(record.origin(), Body.of(merged), retried);
        if (!known.wentOn()) {
            counts.merged++;
        } else if (changes) {
            counts.corrected++;
            store.put(correctedKey(old.origin()), new byte[1]);
            next.withdraw(old);
        }
        keep(key, new Candidate(merged, posted, record.epoch()), known, now);
    }

    static Item.@Nullable Posted waitingHalf(byte[] key, byte @Nullable [] stored) {
        Known known =
                stored != null && new AvroInput(key, 0).number() == Space.JOINED.ordinal() ? Known.read(stored) : null;
        return known == null || known.wentOn() ? null : known.sentence().posted();
    }

    long due() {
        return expiry.due(wait);
    }

    /** Forgets some of the oldest ids, which must be {@link #due()}. */
    void expireOldest(long now) {
        expiry.takeOldest((key, time) -> {
            Known known = recall(key);
            if (known != null && known.since() <= time) {
                store.put(key, null);
                if (!known.wentOn()) {
                    giveUp(key, known, now);
                }
            }
        });
    }

    void forget(Forgotten latest) {
        forgotten = latest;
        firstUnswept = FIRST_KEY;
    }

    boolean isSweeping() {
        return !swept.covers(forgotten.version());
    }

    void sweepSome() {
        if (isSweeping()) {
            List<byte[]> keys = store.keysFrom(firstUnswept, SWEPT_AT_A_TIME).stream()
                    .takeWhile(key -> key[0] == FIRST_KEY[0])
                    .toList();
            keys.forEach(this::recall);
            if (keys.size() < SWEPT_AT_A_TIME) {
                swept.reach(forgotten.version());
            } else {
                firstUnswept = keys.get(keys.size() - 1);
            }
        }
    }

    long waiting() {
        return waiting;
    }

    void save() {
        expiry.save();
        store.putNumber(WAITING_KEY, waiting);
    }

    /** Null for an id that is unknown, or forgotten, which this deletes. */
    private @Nullable Known recall(byte[] key) {
        byte[] stored = store.get(key);
        Known known = stored == null ? null : Known.read(stored);
        if (known == null
                || !forgotten.has(
                        known.sentence().origin(), known.sentence().posted().body())) {
            return known;
        }
        store.put(key, null);
        waiting -= known.wentOn() ? 0 : 1;
        return null;
    }

    /** Outlasts {@code wait}, because the old form may have been rejected, and be retried at any time. */
    private static byte[] correctedKey(Origin old) {
        return old.writeTo(Space.CORRECTED.key()).toBytes();
    }

    private void giveUp(byte[] key, Known known, long now) {
        Candidate half = known.sentence();
        Sentence filled = defaults.mergedWith(half.sentence());
        String why = "its " + String.join(" and ", missing(filled))
                + (wait == 0 ? " had not come when join was turned off" : " did not come within join.wait");
        if (missing(filled).isEmpty()) {
            try {
                keep(
                        key,
                        new Candidate(filled, new Item.Posted(half.origin(), Body.of(filled), null), half.epoch()),
                        known,
                        now);
                counts.defaulted++;
                return;
            } catch (BadSentence tooLarge) {
                why = tooLarge.getMessage();
            }
        }
        waiting--;
        next.refuse(half.rejected(Reason.UNMATCHED, why));
    }

    private void keep(byte[] key, Candidate sentence, @Nullable Known earlier, long now) {
        boolean complete = missing(sentence.sentence()).isEmpty();
        boolean startsClock = complete || earlier == null;
        store.put(
                key,
                new Known(
                                sentence,
                                complete,
                                startsClock ? now : requireNonNull(earlier).since())
                        .encode());
        if (startsClock) {
            expiry.add(now, key);
        }
        waiting += (complete ? 0 : 1) - (earlier == null || earlier.wentOn() ? 0 : 1);
        if (complete) {
            next.admit(sentence, now);
        }
    }

    private List<String> missing(Sentence sentence) {
        List<String> missing = new ArrayList<>(0);
        for (List<String> choices : needs) {
            if (!Iterables.any(choices, sentence::has)) {
                missing.add(choices.get(0));
            }
        }
        return missing;
    }
}
