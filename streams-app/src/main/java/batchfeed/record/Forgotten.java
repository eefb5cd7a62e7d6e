package batchfeed.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.primitive.Digest;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The posted records that {@code forget} has withdrawn: some by their offsets, and some by their id or source, up to where
 * each log had come. Names also find a sentence whose record is trimmed, but which lives on in a pool or a batch. Does not
 * change once it is built. Python's _forgotten.py does the same.
 */
public final class Forgotten {
    public static final Forgotten NOTHING = new Builder().build(0);

    private static final int DIGEST_BYTES = 12;

    /** A partition of the feed's own sentences topic, or of an input. */
    public record Log(@Nullable String input, int partition) {
        public static Log of(Origin origin) {
            return new Log(origin.input(), origin.partition());
        }
    }

    private final Builder all;
    private final long version;

    private Forgotten(Builder all, long version) {
        this.all = all;
        this.version = version;
    }

    /** An id may name a person, and what is forgotten is kept for good. */
    public static String digest(String id) {
        return HexFormat.of().formatHex(Digest.sha256().digest(id.getBytes(UTF_8)), 0, DIGEST_BYTES);
    }

    /** Rises with each {@code forget}, from 0, and is the same on every instance. */
    public long version() {
        return version;
    }

    public boolean has(Origin origin, @Nullable String id, @Nullable String source) {
        return inRun(origin)
                || (mayBeNamed(origin)
                        && ((source != null && precedes(origin, all.sources.get(source)))
                                || (id != null && !all.ids.isEmpty() && precedes(origin, all.ids.get(digest(id))))));
    }

    public boolean has(Origin origin, Body body) {
        return mayBeNamed(origin) ? has(origin, body.id(), body.source()) : inRun(origin);
    }

    /** @param retried where it was rejected, if it is a retry */
    public boolean has(Origin origin, Body body, @Nullable Origin retried) {
        return has(origin, body) || (retried != null && has(retried, body));
    }

    public boolean has(Rejected rejected) {
        Sentence sentence = rejected.sentence();
        return sentence == null ? inRun(rejected.origin()) : has(rejected.origin(), sentence.id(), sentence.source());
    }

    private boolean mayBeNamed(Origin origin) {
        return !all.named.isEmpty() && precedes(origin, all.named);
    }

    private boolean inRun(Origin origin) {
        NavigableMap<Long, Long> runs = all.runs.isEmpty() ? null : all.runs.get(Log.of(origin));
        Map.Entry<Long, Long> run = runs == null ? null : runs.floorEntry(origin.offset());
        return run != null && origin.offset() < run.getValue();
    }

    private static boolean precedes(Origin origin, @Nullable Map<Log, Long> ends) {
        return ends != null && origin.offset() < ends.getOrDefault(Log.of(origin), 0L);
    }

    /** Builds one. */
    public static final class Builder {
        /** The start of each run of offsets, and its end. No two touch. */
        private final Map<Log, NavigableMap<Long, Long>> runs = new HashMap<>();

        private final Map<String, Map<Log, Long>> ids = new HashMap<>();
        private final Map<String, Map<Log, Long>> sources = new HashMap<>();
        private Map<Log, Long> named = Map.of();

        /** Adds the offsets from {@code first} up to, but without, {@code next}. */
        public Builder run(Log log, long first, long next) {
            NavigableMap<Long, Long> ofLog = runs.computeIfAbsent(log, unused -> new TreeMap<>());
            long start = first;
            long end = next;
            for (Map.Entry<Long, Long> touching = ofLog.floorEntry(end);
                    touching != null && touching.getValue() >= start;
                    touching = ofLog.floorEntry(end)) {
                start = Math.min(start, touching.getKey());
                end = Math.max(end, touching.getValue());
                ofLog.remove(touching.getKey());
            }
            ofLog.put(start, end);
            return this;
        }

        /** Adds the records before these offsets that have one of the ids, each as its {@link #digest}, or sources. */
        public Builder names(Map<Log, Long> before, List<String> digests, List<String> sourceNames) {
            digests.forEach(id -> ids.merge(id, before, Builder::later));
            sourceNames.forEach(source -> sources.merge(source, before, Builder::later));
            named = digests.isEmpty() && sourceNames.isEmpty() ? named : later(named, before);
            return this;
        }

        public Forgotten build(long version) {
            return new Forgotten(this, version);
        }

        private static Map<Log, Long> later(Map<Log, Long> some, Map<Log, Long> others) {
            Map<Log, Long> both = new HashMap<>(some);
            others.forEach((log, offset) -> both.merge(log, offset, Math::max));
            return both;
        }
    }
}
