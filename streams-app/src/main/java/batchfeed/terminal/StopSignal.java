package batchfeed.terminal;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Lets a command finish in its own time on SIGTERM or Ctrl-C, and exit with its own status. */
public final class StopSignal {
    private static final int PATIENCE_SECONDS = 45;

    private StopSignal() {}

    /** Completes when the process is told to stop. */
    public static CompletableFuture<Void> listen() {
        CompletableFuture<Void> requested = new CompletableFuture<>();
        // A shutdown hook would come too late: libraries that are still loading fail once the JVM is shutting down.
        for (String name : List.of("INT", "TERM", "HUP")) {
            handle(name, () -> requested.complete(null));
        }
        var unused = requested.thenRunAsync(
                StopSignal::giveUp,
                CompletableFuture.delayedExecutor(PATIENCE_SECONDS, TimeUnit.SECONDS, Runnable::run));
        return requested;
    }

    /** Asks to stop once this process has another parent, as it has from the moment that its first one is killed. */
    public static void raiseWithout(long parent, CompletableFuture<Void> stop) {
        if (ProcessHandle.current().parent().filter(now -> now.pid() == parent).isEmpty()) {
            stop.complete(null);
        } else {
            CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, Runnable::run)
                    .execute(() -> raiseWithout(parent, stop));
        }
    }

    /** Whether this error only means that a library was loading when a signal ended a command that does not listen, and could not add its shutdown hook. */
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
        System.exit(Terminal.reportLostOutput() ? Math.max(1, commandStatus) : commandStatus);
    }

    private static void giveUp() {
        Terminal.tell("gave up on a clean stop after " + PATIENCE_SECONDS + " s");
        Runtime.getRuntime().halt(1);
    }

    /** By reflection, because the compiler's warning on the JDK's only API for signals cannot be suppressed. */
    private static void handle(String name, Runnable action) {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            MethodHandle run = MethodHandles.lookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            signal.getMethod("handle", signal, handler)
                    .invoke(
                            null,
                            signal.getConstructor(String.class).newInstance(name),
                            MethodHandleProxies.asInterfaceInstance(
                                    handler, MethodHandles.dropArguments(run, 0, signal)));
        } catch (ReflectiveOperationException e) {
            // As under -Xrs: the signal then ends the process as a crash would, which loses nothing either.
        }
    }
}
