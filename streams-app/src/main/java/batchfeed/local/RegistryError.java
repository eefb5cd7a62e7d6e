package batchfeed.local;

import batchfeed.record.BadSentence;

/** A refusal, in the codes of Confluent's API: the HTTP status, with two more digits where it is ambiguous. */
final class RegistryError extends RuntimeException {
    private final int code;

    RegistryError(int code, String message) {
        super(message, null, false, false);
        this.code = code;
    }

    static RegistryError invalid(BadSentence fault) {
        return new RegistryError(42201, "Invalid schema: " + fault.getMessage());
    }

    int code() {
        return code;
    }

    int httpStatus() {
        return code < 1000 ? code : code / 100;
    }
}
