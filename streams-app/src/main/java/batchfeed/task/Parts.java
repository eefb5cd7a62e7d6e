package batchfeed.task;

import batchfeed.primitive.IntList;
import batchfeed.record.Sentence;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import java.util.List;

/** A text whose parts are by turns learned and not. They are tokenized as one, which is how a served model sees them. */
final class Parts {
    private static final int[] NONE = {};

    private final String text;
    private final boolean firstLearned;
    private final int[] changes;

    /** @param changes the places in the text where a part of the other kind starts */
    private Parts(String text, boolean firstLearned, int[] changes) {
        this.text = text;
        this.firstLearned = firstLearned;
        this.changes = changes;
    }

    static Parts learned(String text) {
        return new Parts(text, true, NONE);
    }

    static Parts of(List<Sentence.Segment> segments) {
        StringBuilder text = new StringBuilder();
        IntList changes = new IntList();
        boolean learned = false;
        for (Sentence.Segment segment : segments) {
            if (segment.train() != learned && !segment.text().isEmpty()) {
                changes.add(text.length());
                learned = segment.train();
            }
            text.append(segment.text());
        }
        return new Parts(text.toString(), false, changes.toArray());
    }

    String text() {
        return text;
    }

    /**
     * The labels of a row that holds the text's tokens from {@code lead} on. What follows them goes with the last part.
     */
    int[] labels(int[] row, int lead, Tokenizing tokenizing, Tokens tokens) {
        if (firstLearned && changes.length == 0) {
            return row;
        }
        int[] starts = tokenizing.partStarts(text, tokens, changes);
        int[] labels = TokenizedTask.filled(row.length, Task.IGNORED);
        int end = row.length;
        // From the last part back, since a token that several parts share is the last one's.
        for (int part = starts.length; part >= 0; part--) {
            int start = Math.min(end, lead + (part == 0 ? 0 : starts[part - 1]));
            if (firstLearned == (part % 2 == 0)) {
                System.arraycopy(row, start, labels, start, end - start);
            }
            end = start;
        }
        return labels;
    }
}
