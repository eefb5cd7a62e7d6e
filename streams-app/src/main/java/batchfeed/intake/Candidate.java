package batchfeed.intake;

import batchfeed.protocol.Item;
import batchfeed.record.BadSentence;
import batchfeed.record.Field;
import batchfeed.record.Origin;
import batchfeed.record.Reason;
import batchfeed.record.Rejected;
import batchfeed.record.Sentence;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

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

    /** With only these fields, and its labels in one order, since a multi-label row does not show theirs. */
    static Sentence comparable(Sentence sentence, Set<Field<?>> fields) {
        Sentence some = sentence.only(fields::contains);
        List<String> labels = some.get(Field.LABELS);
        return labels == null
                ? some
                : some.toBuilder()
                        .set(Field.LABELS, List.copyOf(new TreeSet<>(labels)))
                        .build();
    }
}
