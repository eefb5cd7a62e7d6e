package batchfeed.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** Who may see users' text. A token holds on loopback too, where a proxy may pass on anyone's request. */
final class Access {
    enum Level {
        OPEN,
        /** The right token would open it. */
        LOCKED,
        /** The config has no token. */
        CLOSED
    }

    private final @Nullable String token;
    private final boolean onLoopback;

    Access(@Nullable String token, boolean onLoopback) {
        this.token = token;
        this.onLoopback = onLoopback;
    }

    /** @param authorization the request's header of that name */
    Level of(@Nullable String authorization) {
        if (token == null) {
            return onLoopback ? Level.OPEN : Level.CLOSED;
        }
        return authorization != null
                        && MessageDigest.isEqual(authorization.getBytes(UTF_8), ("Bearer " + token).getBytes(UTF_8))
                ? Level.OPEN
                : Level.LOCKED;
    }
}
