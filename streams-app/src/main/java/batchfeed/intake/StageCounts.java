package batchfeed.intake;

import batchfeed.config.Stages;
import batchfeed.error.Wording;
import batchfeed.record.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the stages have done that shows in no rejection. */
final class StageCounts {
    long merged;
    long corrected;
    long defaulted;
    final Map<String, Long> rejected = new HashMap<>();

    List<String> lines(Stages stages) {
        List<String> lines = new ArrayList<>();
        if (stages.join() != null) {
            lines.add("  join       " + Wording.count(merged, "record") + " merged, "
                    + Wording.count(corrected, "correction") + ", " + Wording.number(defaulted) + " took the defaults, "
                    + rejected(Reason.UNMATCHED) + " unmatched");
        }
        if (!stages.holdout().isEmpty()) {
            lines.add("  holdout    " + rejected(Reason.HELD_OUT) + " held out");
        }
        if (stages.dedupe() != null) {
            lines.add("  dedupe     " + rejected(Reason.DUPLICATE) + " left out as repeats");
        }
        return lines;
    }

    private String rejected(Reason reason) {
        return Wording.number(rejected.getOrDefault(reason.code(), 0L));
    }
}
