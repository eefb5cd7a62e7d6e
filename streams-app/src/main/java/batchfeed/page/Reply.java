package batchfeed.page;

import batchfeed.error.Failure;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.UncheckedIOException;
import java.util.Map;

/** An HTTP answer. */
record Reply(int status, String type, byte[] body) {
    static final int OK = 200;
    static final int BAD_REQUEST = 400;
    static final int FORBIDDEN = 403;
    static final int NOT_FOUND = 404;
    static final int NOT_ALLOWED = 405;
    static final int INTERNAL_ERROR = 500;
    static final int UNAVAILABLE = 503;

    private static final ObjectMapper JSON = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .build();

    static Reply of(Object value) {
        return json(OK, value);
    }

    static Reply error(int status, String why) {
        return json(status, Map.of("error", why));
    }

    /** An unforeseen exception's message may quote a sentence, so it is left out. */
    static String explain(RuntimeException error) {
        return error instanceof Failure
                ? String.valueOf(error.getMessage())
                : "a fault in batchfeed (" + error.getClass().getSimpleName() + "); BATCHFEED_LOG=debug logs its cause";
    }

    private static Reply json(int status, Object value) {
        try {
            return new Reply(status, "application/json", JSON.writeValueAsBytes(value));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
