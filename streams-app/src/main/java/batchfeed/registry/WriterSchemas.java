package batchfeed.registry;

import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * The schemas behind the ids that records name, cached. Thread-safe.
 *
 * <p>An id that is unknown now may be registered a moment later, so normally every miss asks the registry. Only in a
 * flood of misses, which would slow the feed to the registry's pace, are two kinds of id refused without asking: one
 * that missed within the last second, and one that is far beyond any that the registry has been seen to use.
 */
final class WriterSchemas {
    private static final int MOST_CACHED = 1024;
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    private static final long NANOS_PER_FREE_MISS = SECOND / 2;
    private static final int FREE_MISSES = 64;
    private static final int PLAUSIBLE_LEAP = 1_000_000;

    private record Miss(BadSentence fault, long nanos) {}

    private final Function<SchemaId, Optional<WriterSchema>> registry;
    private final LongSupplier clock;
    private final Map<SchemaId, WriterSchema> known = new ConcurrentHashMap<>();
    private final Map<SchemaId, Miss> misses = new HashMap<>();
    private long highestKnown;
    private long missesPaidUntil;

    WriterSchemas(Function<SchemaId, Optional<WriterSchema>> registry, LongSupplier nanoClock) {
        this.registry = registry;
        this.clock = nanoClock;
        missesPaidUntil = nanoClock.getAsLong();
    }

    WriterSchema get(SchemaId id) {
        WriterSchema writer = known.get(id);
        return writer != null ? writer : fetch(id);
    }

    private WriterSchema fetch(SchemaId id) {
        refuseWithoutAsking(id);
        try {
            return remember(id, registry.apply(id).orElseThrow(() -> unknown(id)));
        } catch (BadSentence fault) {
            rememberMiss(id, fault);
            throw fault;
        }
    }

    private synchronized void refuseWithoutAsking(SchemaId id) {
        if (id.number() < 0) {
            throw unknown(id);
        }
        long now = clock.getAsLong();
        if (missesPaidUntil - now > FREE_MISSES * NANOS_PER_FREE_MISS) {
            Miss miss = misses.get(id);
            if (miss != null && now - miss.nanos() < SECOND) {
                throw miss.fault();
            }
            if (id.number() > highestKnown + PLAUSIBLE_LEAP) {
                throw unknown(id);
            }
        }
    }

    private synchronized WriterSchema remember(SchemaId id, WriterSchema writer) {
        highestKnown = Math.max(highestKnown, id.number());
        if (known.size() >= MOST_CACHED) {
            known.clear();
        }
        known.put(id, writer);
        return writer;
    }

    private synchronized void rememberMiss(SchemaId id, BadSentence fault) {
        long now = clock.getAsLong();
        long debt = Math.max(missesPaidUntil - now, 0) + NANOS_PER_FREE_MISS;
        missesPaidUntil = now + Math.min(debt, 2 * FREE_MISSES * NANOS_PER_FREE_MISS);
        if (misses.size() >= MOST_CACHED) {
            misses.clear();
        }
        misses.put(id, new Miss(fault, now));
    }

    private static BadSentence unknown(SchemaId id) {
        return new BadSentence(
                Reason.UNDECODABLE,
                "the schema registry has no schema " + id + "; does the producer use another registry?");
    }
}
