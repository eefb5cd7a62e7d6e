package batchfeed.corpus;

import batchfeed.error.UsageError;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;

/**
 * The order in which a corpus gives its sentences.
 *
 * @param weights with {@code interleave}: how many sentences each file gives in its turn, for ever; or empty
 * @param count the most sentences in an epoch
 */
public record Order(boolean interleave, List<Integer> weights, long count, long epochs, boolean shuffle, long seed) {
    /** As a count or a number of epochs. */
    public static final long UNLIMITED = Long.MAX_VALUE;

    /** Each file once, from top to bottom. */
    public static final Order AS_WRITTEN = new Order(false, List.of(), UNLIMITED, 1, false, 0);

    private static final BigDecimal LARGEST_WEIGHT = BigDecimal.valueOf(Integer.MAX_VALUE);
    private static final int MOST_DECIMALS = 3;

    /** Whole weights as they are, and others as the smallest whole ones in the same ratio: 7 and 3 for 0.7 and 0.3. */
    public static List<Integer> turns(List<BigDecimal> weights) {
        int decimals = weights.stream()
                .mapToInt(weight -> weight.stripTrailingZeros().scale())
                .reduce(0, Math::max);
        if (decimals > MOST_DECIMALS
                || weights.stream()
                        .anyMatch(weight ->
                                weight.signum() <= 0 || weight.compareTo(LARGEST_WEIGHT.movePointLeft(decimals)) > 0)) {
            throw new UsageError("--weights takes numbers above 0 with at most three decimals, as in 7,3 or 0.7,0.3");
        }
        List<BigInteger> whole = weights.stream()
                .map(weight -> weight.movePointRight(decimals).toBigInteger())
                .toList();
        BigInteger common = decimals == 0 ? BigInteger.ONE : whole.stream().reduce(BigInteger.ZERO, BigInteger::gcd);
        return whole.stream().map(turn -> turn.divide(common).intValueExact()).toList();
    }
}
