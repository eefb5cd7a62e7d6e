package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.record.Forgotten;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.commons.lang3.Validate;
import org.jspecify.annotations.Nullable;

/**
 * What a {@code forget} has taken out, or a part of that: a record of the meta topic. docs/tracing.md gives the JSON.
 *
 * @param ids as {@link Forgotten#digest} gives them
 */
public record Withdrawal(int format, List<FromLog> logs, List<String> ids, List<String> sources) {
    static final String KEY_PREFIX = "forgotten:";

    private static final int FORMAT = 1;

    /** Of runs or of ids. So many stay under the megabyte that every Kafka client takes by default. */
    private static final int MOST_ITEMS = 20_000;

    private static final ObjectMapper JSON = new ObjectMapper()
            .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    /**
     * @param input null for the feed's own sentences topic
     * @param before the offset below which the ids and sources apply
     * @param runs from offset 0: how many offsets stay, how many are forgotten, how many stay, and so on
     */
    public record FromLog(@Nullable String input, String topicId, int partition, long before, long[] runs) {
        public FromLog {
            Validate.isTrue(topicId != null && runs != null && runs.length % 2 == 0);
        }
    }

    public Withdrawal {
        Validate.noNullElements(new Object[] {logs, ids, sources});
    }

    /** @param offsets in rising order, each once */
    public static List<Withdrawal> ofOffsets(Forgotten.Log log, String topicId, long[] offsets) {
        List<Withdrawal> records = new ArrayList<>();
        for (int next = 0; next < offsets.length; ) {
            LongStream.Builder runs = LongStream.builder();
            long end = 0;
            for (int count = 0; count < MOST_ITEMS && next < offsets.length; count++) {
                long start = offsets[next];
                runs.add(start - end);
                for (end = start; next < offsets.length && offsets[next] == end; next++) {
                    end++;
                }
                runs.add(end - start);
            }
            FromLog taken = new FromLog(
                    log.input(), topicId, log.partition(), 0, runs.build().toArray());
            records.add(new Withdrawal(FORMAT, List.of(taken), List.of(), List.of()));
        }
        return records;
    }

    public static List<Withdrawal> ofIds(List<FromLog> logs, Collection<String> ids) {
        return Lists.partition(ids.stream().map(Forgotten::digest).sorted().toList(), MOST_ITEMS).stream()
                .map(digests -> new Withdrawal(FORMAT, logs, digests, List.of()))
                .toList();
    }

    public static Withdrawal ofSource(List<FromLog> logs, String source) {
        return new Withdrawal(FORMAT, logs, List.of(), List.of(source));
    }

    void addTo(Forgotten.Builder all) {
        Map<Forgotten.Log, Long> before = new HashMap<>();
        for (FromLog taken : logs) {
            Forgotten.Log log = new Forgotten.Log(taken.input(), taken.partition());
            before.put(log, taken.before());
            long end = 0;
            for (int i = 0; i < taken.runs().length; i += 2) {
                long start = end + taken.runs()[i];
                end = start + taken.runs()[i + 1];
                all.run(log, start, end);
            }
        }
        all.names(before, ids, sources);
    }

    static Withdrawal parse(byte[] value, String metaTopic) {
        try {
            if (JSON.readTree(value).required("format").asInt() > FORMAT) {
                throw new Failure("a newer batchfeed has written what is forgotten to " + metaTopic + "; upgrade");
            }
            return JSON.readValue(value, Withdrawal.class);
        } catch (IOException | IllegalArgumentException e) {
            throw new Failure(
                    metaTopic
                            + " holds a record of what is forgotten that cannot be read; only batchfeed may write there",
                    e);
        }
    }

    byte[] encode() {
        return JSON.valueToTree(this).toString().getBytes(UTF_8);
    }
}
