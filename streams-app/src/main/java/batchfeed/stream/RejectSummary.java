package batchfeed.stream;

import static java.util.Objects.requireNonNullElse;

import batchfeed.error.Wording;
import batchfeed.record.Reason;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Sums up new rejections for the log: the first soon, then at most once a minute. Held-out and repeated sentences are no fault. */
final class RejectSummary {
    private static final int QUIET_SECONDS = 60;
    private static final Set<Reason> FAULTS = EnumSet.complementOf(EnumSet.of(Reason.HELD_OUT, Reason.DUPLICATE));

    private final FeedStats stats;
    private final Consumer<String> log;
    private final Map<Reason, Long> told = new EnumMap<>(Reason.class);
    private long sentencesTold;
    private int quietSecondsLeft;

    RejectSummary(FeedStats stats, Consumer<String> log) {
        this.stats = stats;
        this.log = log;
    }

    synchronized void everySecond() {
        if (--quietSecondsLeft <= 0) {
            tell();
        }
    }

    synchronized void tell() {
        List<String> counts = new ArrayList<>();
        long total = 0;
        for (Reason reason : FAULTS) {
            long now = stats.rejected(reason);
            long added = now - requireNonNullElse(told.put(reason, now), 0L);
            if (added > 0) {
                counts.add(Wording.number(added) + " " + reason.code());
                total += added;
            }
        }
        long batched = stats.sentences() - sentencesTold;
        if (total > 0) {
            log.accept("rejected " + Wording.count(total, "record") + " (" + String.join(", ", counts)
                    + ") and batched " + Wording.number(batched) + "; 'batchfeed tail --rejected' gives the reasons");
            sentencesTold += batched;
            quietSecondsLeft = QUIET_SECONDS;
        }
    }
}
