package batchfeed.tensor;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.error.Wording;
import batchfeed.primitive.Digest;
import batchfeed.record.Dtype;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Builds every ND4J-made tensor of a small batch on each backend and compares the bytes. Each runs in a process of its
 * own, because a GPU that ND4J has no kernels for can crash or hang the JVM, or silently compute nothing.
 */
final class SelfTest {
    private static final String DIGEST = "digest ";
    private static final String FAILED = "failed ";
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    private SelfTest() {}

    public static void main(String[] arguments) {
        try {
            Backend.valueOf(arguments[0]).load();
            System.out.println(DIGEST + digest());
        } catch (RuntimeException | LinkageError e) {
            Throwable cause = e instanceof Failure ? e : ExceptionUtils.getRootCause(e);
            System.out.println(FAILED
                    + String.valueOf(cause.getMessage()).lines().findFirst().orElse(""));
        }
        System.exit(0);
    }

    /** Why CUDA cannot be used, or nothing if it can. */
    static String cudaObstacle() {
        return obstacle(command(Backend.CUDA), command(Backend.CPU), PATIENCE);
    }

    static String obstacle(List<String> candidate, List<String> reference, Duration patience) {
        String result = run(candidate, patience);
        if (!result.startsWith(DIGEST)) {
            return "the self-test on the GPU " + result;
        }
        return result.equals(run(reference, patience))
                ? ""
                : "the self-test's batch on the GPU differs from the CPU's, as on a card that ND4J has no kernels for";
    }

    static List<String> command(Backend backend) {
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:-CreateCoredumpOnCrash",
                "-XX:+SuppressFatalErrorMessage",
                "-cp",
                System.getProperty("java.class.path"),
                SelfTest.class.getName(),
                backend.name());
    }

    private static String digest() {
        int[] wordIndex = {0, 1, 1, 1, 2, 0, 1, 2, -1, -1};
        float third = 1f / 3;
        try (Nd4jOps ops = new Nd4jOps()) {
            return new Digest()
                    .add(ops.steps(5))
                    .add(ops.oneHot(wordIndex, 2, 5, 3, Dtype.INT8))
                    .add(ops.oneHot(wordIndex, 2, 5, 3, Dtype.FLOAT32))
                    .add(ops.pooling(wordIndex, new float[] {1, third, third, third, 1, 1, 1, 1, 0, 0}, 2, 3, 5))
                    .hex();
        }
    }

    private static String run(List<String> command, Duration patience) {
        try {
            Path log = Files.createTempFile("batchfeed-self-test", ".log");
            try {
                Process process = new ProcessBuilder(command)
                        .redirectOutput(log.toFile())
                        .redirectError(ProcessBuilder.Redirect.DISCARD)
                        .start();
                if (!process.waitFor(patience.toMillis(), TimeUnit.MILLISECONDS)) {
                    process.destroyForcibly();
                    return "did not finish in " + patience.toSeconds() + " s";
                }
                return new String(Files.readAllBytes(log), UTF_8)
                        .lines()
                        .filter(line -> line.startsWith(DIGEST) || line.startsWith(FAILED))
                        .map(line -> line.startsWith(FAILED)
                                ? "failed: " + Wording.shorten(line.substring(FAILED.length()), 160)
                                : line)
                        .findFirst()
                        .orElse("crashed with status " + process.exitValue());
            } finally {
                Files.deleteIfExists(log);
            }
        } catch (IOException e) {
            return "could not start: " + Failure.describe(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return "was interrupted";
        }
    }
}
