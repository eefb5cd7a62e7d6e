package batchfeed.batching;

import batchfeed.intake.Intake;
import batchfeed.protocol.Item;
import batchfeed.protocol.Marker;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Origin;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.store.MemoryStore;
import java.util.List;
import java.util.stream.Stream;

/** A whole feed in memory, for {@code preview}. No time passes until its input ends, and then all of it does. */
public final class Rehearsal {
    private static final long BEGINNING = 0;
    private static final long END_OF_TIME = Long.MAX_VALUE / 2;

    private final Window window;
    private final Intake intake;
    private final Sink sink;
    private long position;

    public Rehearsal(Pipeline pipeline, Sink sink) {
        this.sink = sink;
        window = pipeline.window(0, 1, pipeline.fingerprint(), new MemoryStore());
        intake = pipeline.intake(new MemoryStore(), new long[1], item -> window.accept(item, sink));
    }

    public void post(Sentence sentence) {
        Origin origin = new Origin(null, 0, position++);
        Item item;
        try {
            item = new Item.Posted(origin, Body.of(sentence), null);
        } catch (BadSentence fault) {
            item = new Item.Refused(Rejected.of(fault, origin, sentence));
        }
        intake.accept(item, BEGINNING);
    }

    public void endEpoch() {
        intake.accept(new Item.Marked(Marker.END, 0), BEGINNING);
    }

    /** Lets what still waits expire, and emits everything. */
    public void finish() {
        while (intake.waiting() > 0) {
            intake.expireSome(END_OF_TIME, BEGINNING);
        }
        window.flush(sink);
    }

    /** What each stage did, for people. */
    public List<String> summary() {
        return Stream.concat(intake.summary().stream(), window.summary().stream())
                .toList();
    }
}
