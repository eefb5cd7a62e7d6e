package batchfeed.huggingface;

import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.huggingface.tokenizers.Encoding;
import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import batchfeed.Feeds;
import batchfeed.error.Wording;
import batchfeed.tokenize.Detail;
import batchfeed.tokenize.Djl;
import batchfeed.tokenize.SpecialTokens;
import batchfeed.tokenize.Tokenizer;
import batchfeed.tokenize.Tokenizing;
import batchfeed.tokenize.Tokens;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the word cache, the batched misses and the steps in Java to plain DJL. */
class CachedTokenizerTest {
    @BeforeAll
    static void keepDjlOffline() {
        Djl.keepOffline();
    }

    static Stream<Path> tokenizers() {
        // -Dtokenizers=DIR,DIR tries real ones too.
        return Stream.concat(
                Stream.of(
                                "wordpiece",
                                "byte-level",
                                "unigram",
                                "roberta",
                                "split-pattern",
                                "whole-text",
                                "metaspace-first")
                        .map(Feeds::tokenizer),
                Stream.concat(
                                Stream.of("src/main/resources/batchfeed/demo"),
                                Arrays.stream(
                                        System.getProperty("tokenizers", "").split(",", -1)))
                        .filter(path -> !path.isEmpty())
                        .map(Path::of));
    }

    @ParameterizedTest
    @MethodSource("tokenizers")
    void textGetsTheIdsOfPlainDjlColdAndCached(Path folder) throws IOException {
        Tokenizer tokenizer = HuggingFaceFiles.read(folder).tokenizer();
        Random random = new Random(1);
        try (HuggingFaceTokenizer plain = plain(folder)) {
            for (int round = 0; round < 8; round++) {
                List<String> texts = Stream.generate(() -> AwkwardText.next(random, List.of()))
                        .limit(400)
                        .toList();
                Detail detail = round % 2 == 0 ? Detail.IDS : Detail.WORD_ENDS;
                Tokenizing tokenizing = tokenizer.begin();
                List<Tokens> tokens = texts.stream()
                        .map(text -> tokenizing.text(text, detail, Tokenizing.ALL))
                        .toList();
                tokenizing.finish();
                for (int i = 0; i < texts.size(); i++) {
                    assertThat(tokens.get(i).ids())
                            .as(Wording.printable(texts.get(i)))
                            .isEqualTo(ints(
                                    plain.encode(texts.get(i), false, false).getIds()));
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource("tokenizers")
    void eachWordGetsTheIdsThatItHasAlone(Path folder) throws IOException {
        Tokenizer tokenizer = HuggingFaceFiles.read(folder).tokenizer();
        boolean byteLevel = Files.readString(folder.resolve("tokenizer.json")).contains("ByteLevel");
        Random random = new Random(2);
        try (HuggingFaceTokenizer plain = plain(folder)) {
            for (int round = 0; round < 100; round++) {
                List<String> words = Stream.generate(() -> AwkwardText.fragment(random, List.of()))
                        .filter(word -> !word.startsWith(" ") && !word.startsWith("<"))
                        .limit(9)
                        .toList();
                Tokenizing tokenizing = tokenizer.begin();
                Tokens tokens = tokenizing.words(words);
                tokenizing.finish();
                for (int i = 0; i < words.size(); i++) {
                    int[] alone = ints(plain.encode((byteLevel ? " " : "") + words.get(i), false, false)
                            .getIds());
                    assertThat(Arrays.copyOfRange(
                                    tokens.ids(), i == 0 ? 0 : tokens.wordEnds()[i - 1], tokens.wordEnds()[i]))
                            .isEqualTo(
                                    alone.length == 0
                                            ? new int[] {tokenizer.special().unknown()}
                                            : alone);
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource("tokenizers")
    void theTemplateIsTheTokenizersOwn(Path folder) throws IOException {
        SpecialTokens special = HuggingFaceFiles.read(folder).tokenizer().special();
        try (HuggingFaceTokenizer plain = plain(folder)) {
            int[] first = ints(plain.encode("the old river", false, false).getIds());
            int[] second = ints(plain.encode("boats", false, false).getIds());
            Encoding pair = plain.encode("the old river", "boats");
            assertThat(special.single().wrap(first, 0, first.length))
                    .isEqualTo(ints(plain.encode("the old river").getIds()));
            assertThat(special.pair().join(first, second)).isEqualTo(ints(pair.getIds()));
            assertThat(special.pair().typesOf(first.length, second.length)).isEqualTo(ints(pair.getTypeIds()));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "wordpiece,true",
        "byte-level,true",
        "unigram,true",
        "roberta,true",
        "split-pattern,true",
        "whole-text,false"
    })
    void onlyKnownSetUpsAreCachedByTheWord(String name, boolean cached) throws IOException {
        assertThat(PipelineTraits.of(new ObjectMapper()
                                .readTree(Feeds.tokenizer(name)
                                        .resolve("tokenizer.json")
                                        .toFile()))
                        .splitsAtSpaces())
                .isEqualTo(cached);
    }

    private static HuggingFaceTokenizer plain(Path folder) throws IOException {
        try (InputStream file = Files.newInputStream(folder.resolve("tokenizer.json"))) {
            return HuggingFaceTokenizer.newInstance(
                    file, Map.of("truncation", "false", "padding", "false", "modelMaxLength", "100000"));
        }
    }

    private static int[] ints(long[] values) {
        return Arrays.stream(values).mapToInt(Math::toIntExact).toArray();
    }
}
