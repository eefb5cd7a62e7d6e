package batchfeed.meta;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.error.Failure;
import batchfeed.primitive.Digest;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.commons.lang3.Validate;
import org.apache.kafka.common.TopicPartition;

/**
 * What one {@code forget} has taken out of one partition: a record of the meta topic. docs/accounting.md gives the JSON.
 *
 * @param runs from offset 0: how many offsets stay, how many are forgotten, how many stay, and so on
 * @param before the offset below which {@code ids} and {@code sources} apply. They stand in for the offsets of records
 *     that had been deleted and so could not be found, but which live on in a pool, the join or a batch.
 * @param ids as {@link #digest} gives them
 */
public record Withdrawal(
        int format,
        String topic,
        String topicId,
        int partition,
        long[] runs,
        long before,
        List<String> ids,
        List<String> sources) {
    static final String KEY_PREFIX = "forgotten:";
    private static final int FORMAT = 1;
    private static final int DIGEST_BYTES = 12;
    /** Of runs or of ids. So many stay under the megabyte that every Kafka client takes by default. */
    private static final int MOST_ITEMS = 20_000;

    private static final ObjectMapper JSON = new ObjectMapper()
            .setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    public Withdrawal {
        Validate.noNullElements(new Object[] {topic, topicId, runs, ids, sources});
        Validate.isTrue(runs.length % 2 == 0);
    }

    /** @param offsets in rising order */
    public static List<Withdrawal> ofOffsets(TopicPartition log, String topicId, long[] offsets) {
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
            records.add(new Withdrawal(
                    FORMAT, log.topic(), topicId, log.partition(), runs.build().toArray(), 0, List.of(), List.of()));
        }
        return records;
    }

    public static List<Withdrawal> ofNames(
            TopicPartition log, String topicId, long before, Collection<String> ids, Collection<String> sources) {
        List<String> digests = ids.stream().map(Withdrawal::digest).sorted().toList();
        List<Withdrawal> records = new ArrayList<>();
        for (int from = 0; from < Math.max(digests.size(), Math.min(1, sources.size())); from += MOST_ITEMS) {
            records.add(new Withdrawal(
                    FORMAT,
                    log.topic(),
                    topicId,
                    log.partition(),
                    new long[0],
                    before,
                    digests.subList(from, Math.min(digests.size(), from + MOST_ITEMS)),
                    List.copyOf(sources)));
        }
        return records;
    }

    /** An id may name a person, and this record is kept for good. */
    static String digest(String id) {
        return HexFormat.of().formatHex(Digest.sha256().digest(id.getBytes(UTF_8)), 0, DIGEST_BYTES);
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
