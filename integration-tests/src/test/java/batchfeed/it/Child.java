package batchfeed.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** A process that a test started. Its output goes to files, and closing it kills it. */
final class Child implements AutoCloseable {
    /** Only a failing test waits this long. Raise it on a busy machine. */
    static final Duration PATIENCE = Duration.ofMinutes(Integer.getInteger("it.patience", 3));

    private static final AtomicInteger STARTED = new AtomicInteger();

    static {
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly)));
    }

    private final Process process;
    private final Path out;
    private final Path err;

    Child(String name, ProcessBuilder builder) {
        String stem = String.format(Locale.ROOT, "%03d-%s", STARTED.incrementAndGet(), name.replaceAll("\\W", ""));
        out = Workspace.folder("logs").resolve(stem + ".out");
        err = Workspace.folder("logs").resolve(stem + ".err");
        try {
            process = builder.redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String out() {
        return read(out);
    }

    String err() {
        return read(err);
    }

    boolean isAlive() {
        return process.isAlive();
    }

    boolean isReady() {
        return out().lines().anyMatch(line -> line.startsWith("ready"));
    }

    Child awaitReady() {
        try {
            return awaitWhileAlive(this::isReady);
        } catch (RuntimeException e) {
            kill(); // The caller has no hold of it yet.
            throw e;
        }
    }

    /** Waits for the condition, and fails at once with the process's own words if it exits first. */
    Child awaitWhileAlive(BooleanSupplier condition) {
        await(err.toString()).atMost(PATIENCE).until(() -> !isAlive() || condition.getAsBoolean());
        assertThat(isAlive()).as("%s is running; it said: %s", out, err()).isTrue();
        return this;
    }

    /** Writes standard input and closes it. */
    Child typing(String text) {
        try (OutputStream in = process.getOutputStream()) {
            in.write(text.getBytes(UTF_8));
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    int awaitExit() {
        await(err.toString())
                .atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .until(() -> !isAlive());
        return process.exitValue();
    }

    Child exitsWith(int status) {
        assertThat(awaitExit()).as("exit status; it said: %s", err()).isEqualTo(status);
        return this;
    }

    Child succeeds() {
        return exitsWith(0);
    }

    /** Sends SIGTERM, and gives the exit status. */
    int stop() {
        process.destroy();
        return awaitExit();
    }

    void kill() {
        process.destroyForcibly();
        awaitExit();
    }

    void pause() {
        signal("STOP");
    }

    void resume() {
        signal("CONT");
    }

    @Override
    public void close() {
        kill();
    }

    private void signal(String name) {
        try {
            if (isAlive()) {
                new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .onExit()
                        .join();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
