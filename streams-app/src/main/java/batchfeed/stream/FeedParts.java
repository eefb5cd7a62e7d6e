package batchfeed.stream;

import batchfeed.batching.Pipeline;
import batchfeed.record.Forgotten;
import java.util.function.Supplier;

/** What the processors of one running feed share. */
record FeedParts(
        Pipeline pipeline,
        PatientInput input,
        LiveLabels labels,
        Supplier<Forgotten> forgotten,
        FeedStats stats,
        String fingerprint,
        int sentencePartitions,
        int batchSchemaId,
        int rejectedSchemaId) {}
