package batchfeed.report;

import batchfeed.error.Wording;
import batchfeed.record.Batch;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import batchfeed.task.Layout;
import batchfeed.task.Output;
import java.io.PrintStream;
import java.util.function.Predicate;

/** Draws the first batches, lists the first rejects, and ends with a summary. */
public final class HumanReport implements Report {
    private static final int REJECTS_LISTED = 5;

    private final PrintStream out;
    private final BatchDrawing drawing;
    private final boolean listsEveryBatch;
    private final Summary summary;
    private Predicate<String> canSpell = fingerprint -> true;
    private int drawingsLeft;
    private int rejectsLeft = REJECTS_LISTED;

    public HumanReport(PrintStream out, Layout layout, int drawings, boolean listsEveryBatch) {
        this.out = out;
        this.drawing = new BatchDrawing(layout);
        this.summary = new Summary(
                layout.outputs().stream().anyMatch(Output.Packed.class::isInstance),
                !layout.sides().isEmpty());
        this.drawingsLeft = drawings;
        this.listsEveryBatch = listsEveryBatch;
    }

    /** Draws only batches whose fingerprint passes, since the layout would give others' ids the wrong words. */
    public HumanReport spellingOnly(Predicate<String> fingerprints) {
        canSpell = fingerprints;
        return this;
    }

    public static String describe(Rejected rejected) {
        Sentence sentence = rejected.sentence();
        String id = sentence == null || sentence.id() == null ? "" : " " + Wording.quote(sentence.id());
        return "rejected " + Wording.printable(rejected.origin().inWords()) + id + ": "
                + Wording.printable(rejected.reason());
    }

    @Override
    public void batch(long number, Batch batch) {
        summary.add(batch);
        if (drawingsLeft > 0 || listsEveryBatch) {
            out.println(BatchDrawing.heading(number, batch));
        }
        if (drawingsLeft > 0) {
            drawingsLeft--;
            if (canSpell.test(batch.fingerprint())) {
                drawing.lines(batch).forEach(out::println);
            } else {
                out.println(
                        "not drawn: it was made with another tokenizer, vocabulary or label set; --json gives its ids");
            }
            out.println();
        }
    }

    @Override
    public void rejected(Rejected rejected) {
        summary.add(rejected);
        if (rejectsLeft > 0) {
            rejectsLeft--;
            out.println(describe(rejected));
        }
    }

    @Override
    public void end(long count) {
        if (listsEveryBatch) {
            out.println("end marker " + count);
        }
    }

    @Override
    public void finish() {
        if (listsEveryBatch || rejectsLeft < REJECTS_LISTED) {
            out.println();
        }
        summary.lines().forEach(out::println);
    }
}
