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
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the word cache, the batched misses and the shortcuts for plain text to plain DJL. */
class CachedTokenizerTest {
    private static final List<String> FRAGMENTS = List.of(
            " ",
            " ",
            " ",
            " ",
            " ",
            " ",
            "  ",
            "\t",
            "\n",
            "\r\n",
            "\u00A0",
            "\u3000",
            "\u200B",
            "\u0000",
            "\u0085",
            "\u001F",
            "\u2028",
            "\u0301",
            "¨",
            "the",
            "The",
            "river",
            "boats",
            "waiting",
            "don't",
            "'s",
            "12345",
            "é",
            "e\u0301",
            "İ",
            "ΟΣ",
            "ﬁ",
            "你好",
            "🙂",
            "▁",
            "“",
            "”",
            "’",
            "‘",
            "—",
            "–",
            "…",
            "[SEP]",
            "[MASK]",
            "[mask]",
            "[",
            "<mask>",
            "</s>",
            "<|endoftext|>",
            "<eos>",
            "##s",
            "ab".repeat(50),
            "a".repeat(101));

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
                List<String> texts =
                        Stream.generate(() -> text(random)).limit(400).toList();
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
                List<String> words = Stream.generate(() -> FRAGMENTS.get(random.nextInt(FRAGMENTS.size())))
                        .filter(word -> !word.matches("[ <].*"))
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
    @CsvSource({"byte-level,true", "byte-level,false", "split-pattern,false"})
    void thePairMergingShortcutFollowsEveryOption(String name, boolean prefixSpace) throws IOException {
        ObjectNode definition = (ObjectNode) new ObjectMapper()
                .readTree(Feeds.tokenizer(name).resolve("tokenizer.json").toFile());
        definition.findParent("add_prefix_space").put("add_prefix_space", prefixSpace);
        ObjectNode model = definition.withObject("/model").put("ignore_merges", true);
        ArrayNode merges = model.withArray("/merges");
        // The older spelling, and only half of them, so that many whole words cannot be reached by merging.
        ArrayNode spelled = model.putArray("merges");
        for (int rank = 0; rank < merges.size(); rank += 2) {
            spelled.add(merges.get(rank).get(0).asText() + " "
                    + merges.get(rank).get(1).asText());
        }
        List<String> tokens = model.get("vocab").properties().stream()
                .sorted(Comparator.comparingInt(entry -> entry.getValue().asInt()))
                .map(Map.Entry::getKey)
                .toList();
        PlainText shortcut = PlainText.of(definition, tokens, PipelineTraits.of(definition));
        NativeTokenizer real = new NativeTokenizer(definition.toString());
        Random random = new Random(3);
        assertThat(Stream.generate(() -> text(random)).limit(5000).filter(text -> shortcut.ids(text) != null))
                .hasSizeGreaterThan(500)
                .allSatisfy(text -> assertThat(shortcut.ids(text)).as(text).isEqualTo(real.ids(text)));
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

    private static String text(Random random) {
        StringBuilder text = new StringBuilder();
        for (int count = random.nextInt(14); count > 0; count--) {
            text.append(
                    random.nextInt(5) == 0
                            ? Character.toString(' ' + random.nextInt(95))
                            : FRAGMENTS.get(random.nextInt(FRAGMENTS.size())));
            text.append(random.nextInt(3) == 0 ? " " : "");
        }
        return text.toString();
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
