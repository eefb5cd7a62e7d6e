package batchfeed.trace;

import batchfeed.config.Settings;
import batchfeed.record.Origin;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceJson;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** A line of {@code trace --json}. */
public final class TraceJson {
    private TraceJson() {}

    public static ObjectNode of(Traced traced) {
        ObjectNode line = JsonNodeFactory.instance.objectNode();
        Origin origin = traced.origin();
        Sentence sentence = traced.sentence();
        if (traced instanceof Traced.InBatch row) {
            line.put("batch", row.batch()).put("row", row.row()).put("drawn", row.drawn());
            if (sentence == null) {
                line.put("state", Settings.nameOf(Traced.State.TRIMMED)).put("id", row.id());
            }
        } else if (traced instanceof Traced.Refused refused) {
            line.put("rejected", origin.offset())
                    .put("code", refused.rejected().code())
                    .put("reason", refused.rejected().reason());
        } else if (traced instanceof Traced.Unbatched unbatched) {
            line.put("state", Settings.nameOf(unbatched.state()));
        }
        line.put("position", origin.offset())
                .put("partition", origin.partition())
                .put("input", origin.input());
        return line.set("sentence", sentence == null ? line.nullNode() : SentenceJson.write(sentence));
    }
}
