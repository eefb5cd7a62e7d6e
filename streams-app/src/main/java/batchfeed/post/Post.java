package batchfeed.post;

import batchfeed.protocol.Marker;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One run of {@code post}: something to send, and the poster that sends it. */
public interface Post {
    /** The caller closes it. */
    Poster poster();

    /**
     * Sends everything, and commits it.
     *
     * @param marker follows each epoch
     * @param notices hears what the user should know on the way
     */
    void run(@Nullable Marker marker, Consumer<String> notices);

    /** How to go on if it stops early, as a clause; empty if there is no way. */
    String remedy();
}
