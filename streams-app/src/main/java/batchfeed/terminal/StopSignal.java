package batchfeed.terminal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Lets a command finish in its own time on SIGTERM or Ctrl-C, and exit with its own status. */
public final class StopSignal {
    private static final int PATIENCE_SECONDS = 45;
    private static final CompletableFuture<Integer> STATUS = new CompletableFuture<>();

    private StopSignal() {}

    /** Completes when the process is told to stop. */
    public static CompletableFuture<Void> listen() {
        CompletableFuture<Void> requested = new CompletableFuture<>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            if (!STATUS.isDone()) {
                requested.complete(null);
                Runtime.getRuntime().halt(awaitStatus());
            }
        }));
        return requested;
    }

    /** Whether this error only means that a library was loading when the stop came, and could not add its shutdown hook. */
    public static boolean caused(Throwable error) {
        if (ExceptionUtils.indexOfType(error, IllegalStateException.class) < 0) {
            return false;
        }
        try {
            Runtime.getRuntime().removeShutdownHook(new Thread(() -> {}));
            return false;
        } catch (IllegalStateException shuttingDown) {
            return true;
        }
    }

    public static void exit(int commandStatus) {
        int status = Terminal.reportLostOutput() ? Math.max(1, commandStatus) : commandStatus;
        STATUS.complete(status);
        System.exit(status);
    }

    private static int awaitStatus() {
        try {
            return STATUS.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            Terminal.tell("gave up on a clean stop after " + PATIENCE_SECONDS + " s");
            return 1;
        }
    }
}
