package batchfeed.registry;

import batchfeed.record.BadSentence;
import batchfeed.record.Reason;
import batchfeed.record.Schemas;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.apache.avro.Schema;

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

    /** @param version that of our own {@link Schemas} which it is, or 0 if it is the producer's own */
    record Writer(Schema schema, int version) {}

    private record Miss(BadSentence fault, long nanos) {}

    private final IntFunction<Optional<Schema>> registry;
    private final LongSupplier clock;
    private final Map<Integer, Writer> known = new ConcurrentHashMap<>();
    private final Map<Integer, Miss> misses = new HashMap<>();
    private long highestKnown;
    private long missesPaidUntil;

    WriterSchemas(IntFunction<Optional<Schema>> registry, LongSupplier nanoClock) {
        this.registry = registry;
        this.clock = nanoClock;
        missesPaidUntil = nanoClock.getAsLong();
    }

    Writer get(int id) {
        Writer writer = known.get(id);
        return writer != null ? writer : fetch(id);
    }

    private Writer fetch(int id) {
        refuseWithoutAsking(id);
        try {
            Schema schema = registry.apply(id).orElseThrow(() -> unknown(id));
            return remember(id, new Writer(schema, versionOf(schema)));
        } catch (BadSentence fault) {
            rememberMiss(id, fault);
            throw fault;
        }
    }

    private synchronized void refuseWithoutAsking(int id) {
        if (id < 0) {
            throw unknown(id);
        }
        long now = clock.getAsLong();
        if (missesPaidUntil - now > FREE_MISSES * NANOS_PER_FREE_MISS) {
            Miss miss = misses.get(id);
            if (miss != null && now - miss.nanos() < SECOND) {
                throw miss.fault();
            }
            if (id > highestKnown + PLAUSIBLE_LEAP) {
                throw unknown(id);
            }
        }
    }

    private synchronized Writer remember(int id, Writer writer) {
        highestKnown = Math.max(highestKnown, id);
        if (known.size() >= MOST_CACHED) {
            known.clear();
        }
        known.put(id, writer);
        return writer;
    }

    private synchronized void rememberMiss(int id, BadSentence fault) {
        long now = clock.getAsLong();
        long debt = Math.max(missesPaidUntil - now, 0) + NANOS_PER_FREE_MISS;
        missesPaidUntil = now + Math.min(debt, 2 * FREE_MISSES * NANOS_PER_FREE_MISS);
        if (misses.size() >= MOST_CACHED) {
            misses.clear();
        }
        misses.put(id, new Miss(fault, now));
    }

    private static int versionOf(Schema schema) {
        return IntStream.rangeClosed(1, Schemas.VERSION)
                .filter(version -> sameLayout(Schemas.of(version).sentence(), schema))
                .findFirst()
                .orElse(0);
    }

    /** Whether both give the same bytes the same meaning; names of records, docs and properties do not matter. */
    private static boolean sameLayout(Schema ours, Schema theirs) {
        if (ours.getType() != theirs.getType()) {
            return false;
        }
        List<Schema> ourParts = parts(ours);
        List<Schema> theirParts = parts(theirs);
        return fieldNames(ours).equals(fieldNames(theirs))
                && ourParts.size() == theirParts.size()
                && IntStream.range(0, ourParts.size()).allMatch(i -> sameLayout(ourParts.get(i), theirParts.get(i)));
    }

    private static List<Schema> parts(Schema schema) {
        if (schema.getType() == Schema.Type.RECORD) {
            return schema.getFields().stream().map(Schema.Field::schema).toList();
        }
        if (schema.getType() == Schema.Type.ARRAY) {
            return List.of(schema.getElementType());
        }
        if (schema.getType() == Schema.Type.MAP) {
            return List.of(schema.getValueType());
        }
        return schema.isUnion() ? schema.getTypes() : List.of();
    }

    private static List<String> fieldNames(Schema schema) {
        return schema.getType() == Schema.Type.RECORD
                ? schema.getFields().stream().map(Schema.Field::name).toList()
                : List.of();
    }

    private static BadSentence unknown(int id) {
        return new BadSentence(
                Reason.UNDECODABLE,
                "the schema registry has no schema " + id + "; does the producer use another registry?");
    }
}
