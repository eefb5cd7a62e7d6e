package batchfeed.error;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/** Something went wrong that the user can act on. It is shown without a stack trace, and the exit status is 1. */
public class Failure extends RuntimeException {
    public Failure(String message) {
        super(message);
    }

    public Failure(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** Says why a file could not be read or written, in plain words. */
    public static String describe(IOException cause) {
        if (cause instanceof NoSuchFileException) {
            return "no such file";
        }
        if (cause instanceof AccessDeniedException) {
            return "permission denied";
        }
        return requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    }

    /** The first of an error's causes that is a failure, or else the last. */
    public static Throwable in(Throwable error) {
        Throwable shown = error;
        while (!(shown instanceof Failure) && shown.getCause() != null) {
            shown = shown.getCause();
        }
        return shown;
    }

    /** One line for the user, whatever the error is. */
    public static String explain(Throwable error) {
        Throwable shown = in(error);
        return shown instanceof Failure
                ? String.valueOf(shown.getMessage())
                : shown + " (run with BATCHFEED_LOG=info for details)";
    }
}
