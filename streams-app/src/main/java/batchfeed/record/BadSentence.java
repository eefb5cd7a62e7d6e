package batchfeed.record;

import static java.util.Objects.requireNonNull;

import batchfeed.primitive.Api;

/** Ends the work on one sentence. It becomes a {@link Rejected} value before it can reach Kafka Streams. */
@Api
public final class BadSentence extends RuntimeException {
    private final Reason reason;

    public BadSentence(Reason reason, String message) {
        super(message, null, false, false);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
