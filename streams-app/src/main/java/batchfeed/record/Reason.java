package batchfeed.record;

import batchfeed.primitive.Api;
import java.util.Locale;

/** Why a sentence is rejected. The rejected topic, the metrics and the docs share these codes. */
@Api
public enum Reason {
    UNDECODABLE,
    TOO_LARGE,
    MISSING_FIELD,
    EMPTY,
    UNKNOWN_LABEL,
    LENGTH_MISMATCH,
    BAD_HEAD,
    BAD_FEATURES,
    BAD_ALIGNMENT,
    TOO_LONG,
    NO_TARGET,
    FILTERED,
    TRANSFORM_FAILED,
    TOKENIZER_FAILED,
    INTERNAL_ERROR,
    BAD_NUMBER,
    UNMATCHED,
    HELD_OUT,
    DUPLICATE,
    TEMPLATE_FAILED;

    public String code() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
