package batchfeed.post;

import batchfeed.error.Wording;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How much a post may send while it keeps a number of batches ahead. Python's _allowance.py has the same rules.
 *
 * <p>What the feed has taken since its last batch is in an open window, and counts like what is unread. But a window may
 * close only once it holds more. So whenever the slowest trainer starves though the feed has read everything, twice the
 * window's contents are excused from then on. That ends where the trainer is kept busy.
 */
final class Allowance {
    private static final double SILENT_SECONDS = 300;
    // As long as a trainer takes to report.
    private static final double STARVED_SECONDS = 2;
    private static final long FIRST_GUESS = 8;
    private static final long MOST_PER_BATCH = 1024;
    private static final long MOST_UNREAD_EXCUSED = 16_384;

    /** @param heardAt in seconds since 1970 */
    record Trainer(String name, long nextBatch, long ranks, double heardAt) {}

    /** A feed at one moment: the records that it has taken and has yet to read, and the batches that it has made. */
    record Sight(long taken, long unread, long made, List<Trainer> trainers) {}

    private final long batches;
    private @Nullable Sight first;
    private @Nullable Sight lastClosing;
    private long excused;
    private double starvedSince = Double.NaN;
    private String awaited = "";

    Allowance(long batches) {
        this.batches = batches;
    }

    /** How many may be sent before the next look. */
    long sentences(Sight sight, double now) {
        if (first == null) {
            first = sight;
        }
        if (lastClosing == null || sight.made() != lastClosing.made()) {
            lastClosing = sight;
        }
        long held = Math.max(0, sight.taken() - lastClosing.taken());
        Trainer slowest = slowest(sight.trainers(), now);
        long behind = Math.max(0, sight.made() - slowest.nextBatch());
        long room = (leadOver(slowest) - behind) * perBatch(first, lastClosing);
        long count = room <= 0
                ? 0
                : Math.max(0, room + Math.min(excused, held + MOST_UNREAD_EXCUSED) - sight.unread() - held);

        if (count > 0 || sight.unread() > 0 || behind >= slowest.ranks()) {
            starvedSince = Double.NaN;
        } else if (Double.isNaN(starvedSince)) {
            starvedSince = now;
        } else if (now - starvedSince >= STARVED_SECONDS) {
            excused = 2 * held;
        }
        if (room > 0 && sight.unread() > 0) {
            awaited = "the feed to read what has been posted; is it running?";
        } else if (slowest.name().isEmpty()) {
            awaited = "a trainer to report its position; none has in the last five minutes";
        } else {
            awaited = "the trainer " + Wording.quote(slowest.name()) + ", which is at batch "
                    + Wording.number(slowest.nextBatch()) + " of " + Wording.number(sight.made());
        }
        return count;
    }

    /** What the post waits for, if it may send nothing. */
    String awaited() {
        return awaited;
    }

    private Trainer slowest(List<Trainer> trainers, double now) {
        long furthest = trainers.stream().mapToLong(Trainer::nextBatch).max().orElse(0);
        return trainers.stream()
                .filter(trainer -> now - trainer.heardAt() < SILENT_SECONDS)
                .min(Comparator.comparingLong(trainer -> trainer.nextBatch() + leadOver(trainer)))
                .orElse(new Trainer("", furthest, 1, now));
    }

    /** A step takes a batch for each rank, so fewer would never be trained on. */
    private long leadOver(Trainer trainer) {
        return Math.max(batches, trainer.ranks());
    }

    private static long perBatch(Sight from, Sight to) {
        long sentences = to.made() > from.made()
                ? (to.taken() - from.taken()) / (to.made() - from.made())
                : to.made() > 0 ? to.taken() / to.made() : FIRST_GUESS;
        return Math.min(Math.max(1, sentences), MOST_PER_BATCH);
    }
}
