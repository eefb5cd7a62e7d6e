package batchfeed.trace;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.config.FeedConfig;
import batchfeed.meta.Withdrawal;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Field;
import batchfeed.record.Sentence;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The sentences that equal one of a file's in every field that the feed reads, and in id and source where the file gives
 * those. It keeps eight bytes for each.
 */
public final class Contents implements Selection {
    private static final HashFunction HASH = Hashing.sipHash24();

    private final Set<Field<?>> compared;
    private final long[] keys;
    private final BitSet met = new BitSet();

    /** @param file hands over its sentences */
    public Contents(FeedConfig config, Consumer<Consumer<Sentence>> file) {
        compared = Field.ALL.stream()
                .filter(field -> config.reads(field.name()) && !field.equals(Field.ID) && !field.equals(Field.SOURCE))
                .collect(Collectors.toSet());
        LongStream.Builder all = LongStream.builder();
        file.accept(sentence -> {
            try {
                all.add(key(content(sentence), sentence.id(), sentence.source()));
            } catch (BadSentence tooLargeToHaveBeenPosted) {
                all.add(sentence.hashCode());
            }
        });
        keys = all.build().sorted().distinct().toArray();
    }

    @Override
    public boolean matches(Body body) {
        try {
            Sentence sentence = body.sentence();
            long content = content(sentence);
            boolean matches = false;
            for (String id : Arrays.<@Nullable String>asList(sentence.id(), null)) {
                for (String source : Arrays.<@Nullable String>asList(sentence.source(), null)) {
                    int place = Arrays.binarySearch(keys, key(content, id, source));
                    if (place >= 0) {
                        met.set(place);
                        matches = true;
                    }
                }
            }
            return matches;
        } catch (BadSentence rejectedByTheFeed) {
            return false;
        }
    }

    @Override
    public List<Withdrawal> byName(List<Withdrawal.FromLog> ends) {
        return List.of();
    }

    /** How many of the file's distinct sentences have matched nothing so far. */
    public int unmatched() {
        return keys.length - met.cardinality();
    }

    private long content(Sentence sentence) {
        return HASH.hashBytes(Body.of(sentence.only(compared::contains)).bytes())
                .asLong();
    }

    private static long key(long content, @Nullable String id, @Nullable String source) {
        return content + hash(id) + 3 * Long.reverse(hash(source));
    }

    private static long hash(@Nullable String name) {
        return name == null ? 0 : HASH.hashString(name, UTF_8).asLong();
    }
}
