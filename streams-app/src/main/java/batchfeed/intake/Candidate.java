package batchfeed.intake;

import batchfeed.protocol.Item;
import batchfeed.record.BadSentence;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;

/**
 * A sentence on its way through the stages.
 *
 * @param epoch the end markers before it in its partition
 */
record Candidate(Sentence sentence, Item.Posted posted, long epoch) {
    Origin origin() {
        return posted.origin();
    }

    Item.Refused rejected(Reason reason, String why) {
        return new Item.Refused(Rejected.of(new BadSentence(reason, why), origin(), sentence));
    }

    static String describe(Origin origin) {
        return "position " + origin.offset() + (origin.partition() == 0 ? "" : " of partition " + origin.partition())
                + (origin.input() == null ? "" : " of " + origin.input());
    }
}
