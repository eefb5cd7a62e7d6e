package batchfeed.stream;

import batchfeed.batching.Pipeline;

/** What the processors of one running feed share. */
record FeedParts(
        Pipeline pipeline,
        PatientInput input,
        LiveLabels labels,
        FeedStats stats,
        String fingerprint,
        int sentencePartitions,
        int batchSchemaId,
        int rejectedSchemaId) {}
