package batchfeed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import batchfeed.record.BadSentence;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.apache.commons.lang3.ArrayUtils;

/**
 * Damages valid inputs, and holds a parser to reading or rejecting each within bounded memory. It runs a fixed count of
 * cases, or for {@code -Dfuzz.seconds}; {@code -Dfuzz.seed} varies them.
 */
public final class ByteFuzzer {
    private static final long SEED = Long.getLong("fuzz.seed", 1);
    private static final long SECONDS = Long.getLong("fuzz.seconds", 0);
    private static final long MOST_ALLOCATED = 64 << 20;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final List<byte[]> EXTREMES = List.of(
                    "00",
                    "01",
                    "7f",
                    "ff",
                    "0b",
                    "0c",
                    "feffffff07",
                    "feffffff0f",
                    "ffffffff0f",
                    "80808020",
                    "feffffffffffffffff01",
                    "ffffffffffffffffff01",
                    "808080808080808080808080")
            .stream()
            .map(HexFormat.of()::parseHex)
            .toList();

    private final Random random = new Random(SEED);
    private final List<byte[]> valid;
    private volatile byte[] current = {};
    private long tried;
    private long rejected;

    private ByteFuzzer(List<byte[]> valid) {
        this.valid = valid;
    }

    /** @param parser may throw only {@link BadSentence} */
    public static void run(String name, int cases, List<byte[]> valid, Consumer<byte[]> parser) {
        valid.forEach(parser);
        ByteFuzzer fuzzer = new ByteFuzzer(valid);
        assertTimeoutPreemptively(
                Duration.ofSeconds(SECONDS + 120), () -> fuzzer.run(name, cases, parser), fuzzer::describe);
    }

    private void run(String name, int cases, Consumer<byte[]> parser) {
        long start = System.nanoTime();
        while (SECONDS > 0 ? (System.nanoTime() - start) / 1_000_000_000 < SECONDS : tried < cases) {
            current = anyValid();
            for (int edits = 1 + random.nextInt(1 + random.nextInt(6)); edits > 0; edits--) {
                current = damage(current);
            }
            tried++;
            long allocated = THREADS.getCurrentThreadAllocatedBytes();
            try {
                parser.accept(current);
            } catch (BadSentence withACause) {
                rejected++;
            } catch (RuntimeException | VirtualMachineError e) {
                throw new AssertionError(describe(), e);
            }
            if (THREADS.getCurrentThreadAllocatedBytes() - allocated > MOST_ALLOCATED) {
                throw new AssertionError("too much memory for " + describe());
            }
        }
        assertThat(rejected).as("some are read, and some rejected").isBetween(tried / 100, tried - tried / 100);
        System.out.println(name + ": " + tried + " cases, " + rejected + " rejected, "
                + THREADS.getCurrentThreadCpuTime() / 1_000_000 + " ms of CPU");
    }

    private byte[] anyValid() {
        return valid.get(random.nextInt(valid.size()));
    }

    private byte[] damage(byte[] bytes) {
        int at = random.nextInt(bytes.length + 1);
        int upTo = Math.min(bytes.length, at + 1 + random.nextInt(24));
        return switch (random.nextInt(8)) {
            case 0, 1 -> replace(bytes, at, at + 1, new byte[] {(byte) random.nextInt()});
            case 2 -> replace(bytes, at, at + 1, new byte[] {(byte) random.nextInt(24)});
            case 3 -> replace(bytes, at, at + random.nextInt(2), EXTREMES.get(random.nextInt(EXTREMES.size())));
            case 4 -> replace(bytes, at, upTo, new byte[0]);
            case 5 -> Arrays.copyOf(bytes, at);
            case 6 -> {
                byte[] repeated = Arrays.copyOfRange(bytes, at, upTo);
                for (int doublings = random.nextInt(8); doublings > 0; doublings--) {
                    repeated = ArrayUtils.addAll(repeated, repeated);
                }
                yield replace(bytes, at, at, repeated);
            }
            default -> {
                byte[] other = anyValid();
                int from = random.nextInt(other.length + 1);
                yield replace(bytes, at, upTo, ArrayUtils.subarray(other, from, from + upTo - at));
            }
        };
    }

    private static byte[] replace(byte[] bytes, int from, int to, byte[] with) {
        return ArrayUtils.addAll(
                ArrayUtils.addAll(Arrays.copyOf(bytes, from), with), ArrayUtils.subarray(bytes, to, bytes.length));
    }

    private String describe() {
        return "case " + tried + " of seed " + SEED + ": " + HexFormat.of().formatHex(current);
    }
}
