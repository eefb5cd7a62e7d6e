package batchfeed.trace;

import batchfeed.error.Wording;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;

/** What {@code trace} prints for people: a line for what became of a sentence, and one for the sentence. */
public final class TraceText {
    private TraceText() {}

    public static String of(Traced traced) {
        Sentence sentence = traced.sentence();
        String heading = fate(traced) + " (position " + traced.origin().inWords() + ")";
        String shown = sentence != null
                ? SentenceJson.write(sentence).toString()
                : (traced instanceof Traced.InBatch row && row.id() != null ? Wording.quote(row.id()) : "its sentence")
                        + " is trimmed";
        return Wording.printable(heading) + "\n  " + Wording.printable(shown);
    }

    private static String fate(Traced traced) {
        if (traced instanceof Traced.InBatch row) {
            return "batch " + row.batch() + ", row " + row.row() + (row.drawn() ? ", drawn from a pool" : "");
        }
        if (traced instanceof Traced.Refused refused) {
            return "rejected as " + refused.rejected().code() + ": "
                    + refused.rejected().reason();
        }
        return switch (((Traced.Unbatched) traced).state()) {
            case WAITING -> "waiting: unread, in the join or in an open window";
            case POOLED -> "offered to the pool of its source, and not drawn so far";
            case TRIMMED -> "trimmed: it is older than the oldest batch";
        };
    }
}
