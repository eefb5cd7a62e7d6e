package batchfeed.tokenize;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.primitive.IntList;
import batchfeed.record.Sentence;
import batchfeed.record.SentenceAvro;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WordCacheTest {
    // U+0161 and U+00E1 have the low bits of 'a', and U+0001 is the bit that marks a key's length.
    private static final List<String> LETTERS = List.of("a", "b", "\0", "\1", "\177", "š", "á", "🙂");

    /** Declines some words, after it has written ids. */
    private static final Step IN_JAVA = (text, from, to, ids) -> {
        ids.addAll(ids(new String(text, from, to - from)));
        return text[from] != 'b';
    };

    @ParameterizedTest
    @ValueSource(ints = {4, 16})
    void aWordNeverGetsAnothersIdsInAnyFormOrOnAnyThread(int bits) {
        WordCache cache = new WordCache(bits);
        IntStream.range(0, 4).parallel().forEach(seed -> {
            Random random = new Random(seed);
            CachedLookup lookup = new CachedLookup(
                    cache,
                    IN_JAVA,
                    words -> words.stream().map(WordCacheTest::ids).toArray(int[][]::new));
            for (int round = 0; round < 1500; round++) {
                List<String> words = Stream.generate(() -> word(random))
                        .limit(random.nextInt(80))
                        .toList();
                List<String> encoded = SentenceAvro.decode(SentenceAvro.encode(
                                Sentence.builder().words(words).build()))
                        .words();
                Tokens tokens = lookup.ofWords(round % 2 == 0 ? words : encoded);
                String alone = word(random);
                Tokens text = lookup.ofText(alone + "a " + alone, false);
                lookup.finish();
                assertThat(tokens.ids())
                        .isEqualTo(words.stream()
                                .map(WordCacheTest::ids)
                                .flatMapToInt(Arrays::stream)
                                .toArray());
                assertThat(text.ids()).isEqualTo(ArrayUtils.addAll(ids(alone + "a"), ids(" " + alone)));
            }
        });
    }

    @Test
    void aWordOfAnyKindIsTokenizedOnce() {
        List<String> asked = new ArrayList<>();
        CachedLookup lookup = new CachedLookup(new WordCache(16), Step.DECLINES, words -> {
            asked.addAll(words);
            return words.stream().map(WordCacheTest::ids).toArray(int[][]::new);
        });
        Random random = new Random(1);
        List<String> words =
                Stream.generate(() -> word(random)).distinct().limit(500).toList();
        for (int round = 0; round < 2; round++) {
            lookup.ofWords(words);
            lookup.finish();
        }
        assertThat(asked).isEqualTo(words);
    }

    @Test
    void aFullCacheForgetsWordsButNeverConfusesThem() {
        WordCache cache = new WordCache(4);
        IntStream.range(0, 1000)
                .forEach(id ->
                        cache.put(("w" + id).toCharArray(), 0, ("w" + id).length(), new int[] {id, 100_000 + id}));
        int known = 0;
        int knownAsShort = 0;
        for (int id = 0; id < 1000; id++) {
            String word = "w" + id;
            IntList ids = new IntList();
            if (cache.appendTo(ids, ("<" + word + ">").toCharArray(), 1, 1 + word.length())) {
                known++;
                knownAsShort += cache.appendShort(new IntList(), key(word)) ? 1 : 0;
                assertThat(ids.toArray()).containsExactly(id, 100_000 + id);
            }
        }
        assertThat(known - knownAsShort).isEqualTo(16);
        // Four first slots, and the three past the last that a search may reach.
        assertThat(knownAsShort).isEqualTo(7);
    }

    @Test
    void nineAsciiCharactersAndThreeIdsAreShort() {
        ShortWords words = new ShortWords(4);
        assertThat(words.put(key("123456789"), new int[] {1, 0, 1_048_575})).isTrue();
        IntList ids = new IntList();
        assertThat(words.appendTo(ids, key("123456789"))).isTrue();
        assertThat(ids.toArray()).containsExactly(1, 0, 1_048_575);
        assertThat(words.put(key("1234567890"), new int[] {1})).isFalse();
    }

    private static long key(String word) {
        return ShortWords.keyOf(word.toCharArray(), 0, word.length());
    }

    private static String word(Random random) {
        int kinds = 1 + random.nextInt(LETTERS.size());
        return random.ints(random.nextInt(12), 0, kinds).mapToObj(LETTERS::get).collect(Collectors.joining());
    }

    /** None to four, and now and then too large to be packed. */
    private static int[] ids(String word) {
        SplittableRandom random = new SplittableRandom(
                word.chars().asLongStream().reduce(1, (seed, next) -> new SplittableRandom(seed + next).nextLong()));
        return random.ints(random.nextInt(5), 0, 1_200_000).toArray();
    }
}
