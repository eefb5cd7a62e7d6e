package batchfeed.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.trace.TraceJson;
import batchfeed.trace.Traced;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What became of some sentences, each as a line of {@code trace --json}.
 *
 * @param count of all; a sentence that is replayed for long can be in very many batches
 */
record Outcomes(int count, List<ObjectNode> shown) {
    private static final int FIRST = 20;
    private static final int LAST = 180;

    static Outcomes of(List<? extends Traced> all) {
        List<ObjectNode> shown = IntStream.range(0, all.size())
                .filter(place -> place < FIRST || place >= all.size() - LAST)
                .mapToObj(place -> line(all.get(place)))
                .toList();
        return new Outcomes(all.size(), shown);
    }

    private static ObjectNode line(Traced traced) {
        ObjectNode line = TraceJson.of(traced);
        byte[] raw =
                traced instanceof Traced.Refused refused ? refused.rejected().raw() : null;
        return raw == null ? line : line.put("raw", new String(raw, UTF_8));
    }
}
