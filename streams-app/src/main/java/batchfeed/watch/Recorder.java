package batchfeed.watch;

import batchfeed.drift.Detector;
import batchfeed.history.Alarm;
import batchfeed.history.Journal;
import batchfeed.history.Period;
import batchfeed.record.AvroInput;
import batchfeed.record.AvroOutput;
import batchfeed.task.Task;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Adds the tallies of all windows to the feed's history, and watches them for drift. A feed has exactly one.
 *
 * <p>Its store holds the {@link Journal}, and under {@link #DETECTOR} a format, a fingerprint and the detector.
 */
public final class Recorder {
    private static final int DETECTOR = Journal.SNAPSHOT - 1;
    private static final int FORMAT = 1;

    private final String fingerprint;
    private final int windows;
    private final Journal journal;
    private final Detector detector;
    private final BiConsumer<Integer, byte[]> put;

    public Recorder(
            Task task,
            String fingerprint,
            int windows,
            IntFunction<byte @Nullable []> get,
            BiConsumer<Integer, byte[]> put) {
        this.fingerprint = fingerprint;
        this.windows = windows;
        this.put = put;
        journal = new Journal(get);
        // Another instance may have heard of an added label sooner.
        detector = new Detector(
                TokenSpelling.of(task).get(0),
                id -> id < task.labels().size() ? task.labels().get(id) : "#" + id);
        byte[] stored = get.apply(DETECTOR);
        AvroInput in = stored == null ? null : new AvroInput(stored, 0);
        if (in != null && in.number() == FORMAT && in.string().equals(fingerprint)) {
            detector.restore(in);
        }
    }

    /**
     * @param encoded from {@link WindowWatch#take}
     * @param nextBatch the number after those of the tally's batches
     */
    public void add(byte[] encoded, long nextBatch) {
        Tally tally = Tally.decode(encoded);
        Period told = tally.period();
        long batches = told.counts().batches();
        int sentences = tally.sample().sentences();
        // The other windows were open at the same time, so their next closes still hold sentences from before a shift.
        Detector.Outcome outcome = tally.fingerprint().equals(fingerprint)
                ? detector.take(tally.sample(), (windows - 1L) * sentences)
                : new Detector.Outcome(List.of(), 0, false);
        if (outcome.changed()) {
            AvroOutput out = new AvroOutput(4096).number(FORMAT).string(fingerprint);
            detector.writeTo(out);
            put.accept(DETECTOR, out.toBytes());
        }
        List<Alarm> alarms = outcome.shifts().stream()
                .map(shift -> new Alarm(
                        nextBatch - batches + batches * shift.sentence() / sentences, told.end(), shift.what()))
                .toList();
        List<Period> periods = journal.history().periods();
        long first = periods.isEmpty()
                ? nextBatch - batches
                : periods.get(periods.size() - 1).nextBatch();
        journal.add(
                new Period(told.start(), told.end(), first, nextBatch, told.counts(), told.asked(), outcome.highest()),
                detector.score(),
                alarms,
                put);
    }
}
