package batchfeed.record;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The posted records that {@code forget} has withdrawn. Does not change once it is built. */
public final class Forgotten {
    public static final Forgotten NOTHING = new Builder(id -> id).build();

    private record Log(@Nullable String input, int partition) {}

    private static final class OfLog {
        /** The start of each run of offsets, and its end. No two touch. */
        final NavigableMap<Long, Long> runs = new TreeMap<>();
        /** For each, the offset below which it is forgotten. */
        final Map<String, Long> ids = new HashMap<>();

        final Map<String, Long> sources = new HashMap<>();
        long namesBefore;

        boolean inRun(long offset) {
            Map.Entry<Long, Long> run = runs.floorEntry(offset);
            return run != null && offset < run.getValue();
        }
    }

    private final Map<Log, OfLog> logs;
    private final UnaryOperator<String> digest;
    private final long additions;

    private Forgotten(Builder builder) {
        logs = builder.logs;
        digest = builder.digest;
        additions = builder.additions;
    }

    public boolean isEmpty() {
        return logs.isEmpty();
    }

    /** Differs after each {@code forget}, and is the same on every instance. */
    public long version() {
        return additions;
    }

    public boolean has(Origin origin, @Nullable String id, @Nullable String source) {
        OfLog log = logOf(origin);
        long offset = origin.offset();
        return log != null
                && (log.inRun(offset)
                        || (offset < log.namesBefore
                                && ((source != null && offset < log.sources.getOrDefault(source, 0L))
                                        || (id != null && offset < log.ids.getOrDefault(digest.apply(id), 0L)))));
    }

    public boolean has(Origin origin) {
        return has(origin, null, null);
    }

    public boolean has(Origin origin, Body body) {
        OfLog log = logOf(origin);
        return log != null
                && (origin.offset() < log.namesBefore
                        ? has(origin, body.id(), body.source())
                        : log.inRun(origin.offset()));
    }

    public boolean has(Rejected rejected) {
        Sentence sentence = rejected.sentence();
        return sentence == null ? has(rejected.origin()) : has(rejected.origin(), sentence.id(), sentence.source());
    }

    private @Nullable OfLog logOf(Origin origin) {
        return logs.isEmpty() ? null : logs.get(new Log(origin.input(), origin.partition()));
    }

    /** Builds one. */
    public static final class Builder {
        private final Map<Log, OfLog> logs = new HashMap<>();
        private final UnaryOperator<String> digest;
        private long additions;

        /** @param digest gives an id in the form in which it is added here */
        public Builder(UnaryOperator<String> digest) {
            this.digest = digest;
        }

        /** Adds {@code length} offsets. */
        public Builder run(Origin first, long length) {
            NavigableMap<Long, Long> runs = logOf(first).runs;
            long start = first.offset();
            long end = start + length;
            for (Map.Entry<Long, Long> touching = runs.floorEntry(end);
                    touching != null && touching.getValue() >= start;
                    touching = runs.floorEntry(end)) {
                start = Math.min(start, touching.getKey());
                end = Math.max(end, touching.getValue());
                runs.remove(touching.getKey());
            }
            runs.put(start, end);
            return this;
        }

        /** Adds all records before this one that have one of these ids or sources. */
        public Builder names(Origin before, List<String> digests, List<String> sources) {
            OfLog log = logOf(before);
            digests.forEach(id -> log.ids.merge(id, before.offset(), Math::max));
            sources.forEach(source -> log.sources.merge(source, before.offset(), Math::max));
            log.namesBefore = Math.max(log.namesBefore, before.offset());
            return this;
        }

        public Forgotten build() {
            return new Forgotten(this);
        }

        private OfLog logOf(Origin origin) {
            additions++;
            return logs.computeIfAbsent(new Log(origin.input(), origin.partition()), unused -> new OfLog());
        }
    }
}
