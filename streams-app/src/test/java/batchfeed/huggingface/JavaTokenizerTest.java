package batchfeed.huggingface;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.RealTokenizers;
import batchfeed.error.Wording;
import batchfeed.primitive.IntList;
import batchfeed.tokenize.Step;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The steps in Java give the native library's ids or decline, and they do not decline ordinary text in any script. */
class JavaTokenizerTest {
    private static final int TEXTS = 1200;
    private static final List<String> ORDINARY = List.of(
            "The old river's boats weren't waiting, in 1998!",
            "Лодки ждали у старой реки.",
            "小船在河边等着，已经３天了。",
            "川のボートが待っている。",
            "배들이 강가에서 기다렸다.",
            "नावें नदी किनारे प्रतीक्षा करती थीं",
            "เรือรออยู่ที่แม่น้ำ",
            "القَوارِبُ تنتظر");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{}",
                "{'type':'BertNormalizer','clean_text':true,'handle_chinese_chars':true,'lowercase':false}",
                "{'type':'BertNormalizer','clean_text':true,'handle_chinese_chars':true,'lowercase':true}",
                "{'type':'BertNormalizer','clean_text':false,'handle_chinese_chars':false,'lowercase':true,'strip_accents':false}",
                "{'type':'NFC'}",
                "{'type':'NFKC'},{'type':'Lowercase'}",
                "{'type':'NFKD'},{'type':'StripAccents'}",
                "{'type':'BertNormalizer','clean_text':true,'handle_chinese_chars':false,'lowercase':false},{'type':'NFC'}",
                "{'type':'Prepend','prepend':'▁'},{'type':'Replace','pattern':{'String':' '},'content':'▁'}",
                "{'type':'Replace','pattern':{'String':'``'},'content':''},{'type':'NFD'}",
                "{'type':'Strip','strip_left':true,'strip_right':false}",
                "{'type':'Strip','strip_left':false,'strip_right':true},{'type':'Replace','pattern':{'Regex':' {2,}'},'content':'▁'}"
            })
    void normalizers(String steps) throws IOException {
        ObjectNode definition = showingEveryByte();
        if (!steps.equals("{}")) {
            definition.set("normalizer", json("{'type':'Sequence','normalizers':[" + steps + "]}"));
        }
        assertAgrees(definition);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'type':'BertPreTokenizer'}",
                "{'type':'WhitespaceSplit'},{'type':'Punctuation','behavior':'Isolated'}",
                "{'type':'Metaspace','replacement':'▁','prepend_scheme':'always','split':true}",
                "{'type':'Metaspace','replacement':'▁','prepend_scheme':'first','split':false}",
                "{'type':'Metaspace','replacement':'_','prepend_scheme':'never','split':true}",
                "{'type':'ByteLevel','add_prefix_space':false,'trim_offsets':true}",
                "{'type':'ByteLevel','add_prefix_space':true,'trim_offsets':true,'use_regex':false}",
                "{'type':'Digits','individual_digits':true},{'type':'ByteLevel','add_prefix_space':true,'trim_offsets':true}",
                "{'type':'Split','pattern':{'String':'▁'},'behavior':'MergedWithPrevious','invert':false}"
            })
    void preTokenizers(String steps) throws IOException {
        assertAgrees(
                showingEveryWord().set("pre_tokenizer", json("{'type':'Sequence','pretokenizers':[" + steps + "]}")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{1,3}", ""})
    void thePatternsOfLlama3AndQwen(String digits) throws IOException {
        ObjectNode split = (ObjectNode) read(Feeds.tokenizer("split-pattern")).at("/pre_tokenizer/pretokenizers/0");
        split.withObject("/pattern")
                .put("Regex", split.at("/pattern/Regex").asText().replace("{1,3}", digits));
        assertAgrees(showingEveryWord().set("pre_tokenizer", split));
    }

    @ParameterizedTest
    @ValueSource(strings = {"google-bert/bert-base-uncased", "google-t5/t5-small", "google/flan-t5-small", "roberta"})
    void wholeTokenizers(String name) throws IOException {
        assertAgrees(read(RealTokenizers.folder(name)));
    }

    @Test
    void addedTokensOfEveryKind() throws IOException {
        ObjectNode definition = showingEveryByte().set("normalizer", json("{'type':'Lowercase'}"));
        ArrayNode added = definition.putArray("added_tokens");
        for (String kind : List.of(
                "<s>:", "<s>>:", "s>a:", "  :", "OLD:normalized", "<l>:lstrip", "<r>:rstrip", "wait:single_word")) {
            ObjectNode token = added.addObject().put("id", 9999).put("content", kind.split(":", -1)[0]);
            List.of("normalized", "lstrip", "rstrip", "single_word", "special")
                    .forEach(option -> token.put(option, kind.endsWith(option)));
        }
        assertAgrees(definition, List.of("<s>>The Old  river<s>a"));
    }

    @Test
    void mergesMayCrossSpacesAndJoinFallbackBytes() throws IOException {
        ObjectNode definition = read(Feeds.tokenizer("whole-text"));
        ObjectNode model = definition.withObject("/model").put("byte_fallback", true);
        ObjectNode vocabulary = model.withObject("/vocab");
        IntStream.range(0, 256).forEach(value -> vocabulary.put(Bpe.byteToken(value), vocabulary.size()));
        for (String[] merge : List.of(
                new String[] {"e", "▁"}, new String[] {"▁", "▁"}, new String[] {"<0xA0>", "<0xE5>"}, new String[] {
                    "▁", "<0xD1>"
                })) {
            vocabulary.putIfAbsent(merge[0] + merge[1], vocabulary.numberNode(vocabulary.size()));
            model.withArray("/merges").insertArray(0).add(merge[0]).add(merge[1]);
        }
        assertAgrees(definition);
    }

    @Test
    void wholeWordsMayComeBeforeMerges() throws IOException {
        ObjectNode definition = read(Feeds.tokenizer("split-pattern"));
        ObjectNode model = definition.withObject("/model").put("ignore_merges", true);
        ArrayNode merges = model.withArray("/merges");
        // In the older format, and only half of them, so that many whole words cannot be reached by merging.
        ArrayNode half = model.putArray("merges").add("#version: 0.2");
        for (int rank = 0; rank < merges.size(); rank += 2) {
            half.add(merges.get(rank).get(0).asText() + " "
                    + merges.get(rank).get(1).asText());
        }
        assertAgrees(definition);
    }

    @Test
    void unigramPathsThatTieAreLeftToTheLibrary() throws IOException {
        Pair pair = new Pair(json(
                "{'model':{'type':'Unigram','unk_id':0,'vocab':[['<unk>',0],['a',-3.1],['aa',-4.3],['b',-2.2]]}}"));
        assertThat(pair.agreeOn("baab??")).isTrue();
        assertThat(pair.agreeOn("baaab")).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a\uD83D", "\uDE42a", "\uDE42\uD83D"})
    void halfASurrogatePairIsDeclined(String text) throws IOException {
        assertThat(new Pair(showingEveryByte()).agreeOn(text)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void splittingOffDigitsFirstLeavesTheCutsAtSpaces(boolean prefixSpace) throws IOException {
        ObjectNode definition = showingEveryWord()
                .set(
                        "pre_tokenizer",
                        json("{'type':'Sequence','pretokenizers':[{'type':'Digits','individual_digits':" + prefixSpace
                                + "},{'type':'ByteLevel','trim_offsets':true,'add_prefix_space':" + prefixSpace
                                + "}]}"));
        assertThat(PipelineTraits.of(definition).splitsAtSpaces()).isTrue();
        NativeTokenizer library = new NativeTokenizer(definition.toString());
        Random random = new Random(1);
        for (int i = 0; i < TEXTS / 4; i++) {
            String first = AwkwardText.next(random, List.of()) + "a1.".charAt(i % 3);
            String second = " " + AwkwardText.next(random, List.of());
            assertThat(ArrayUtils.addAll(library.ids(first), library.ids(second)))
                    .isEqualTo(library.ids(first + second));
        }
    }

    private static void assertAgrees(ObjectNode definition) {
        assertAgrees(definition, ORDINARY);
    }

    private static void assertAgrees(ObjectNode definition, List<String> neverDeclined) {
        Pair pair = new Pair(definition);
        assertThat(neverDeclined).allMatch(pair::agreeOn);
        List<String> added = definition.path("added_tokens").findValuesAsText("content");
        Random random = new Random(definition.path("normalizer").hashCode());
        assertThat(IntStream.range(0, TEXTS)
                        .filter(i -> pair.agreeOn(AwkwardText.next(random, added)))
                        .count())
                .isGreaterThan(TEXTS / 3);
    }

    /** A model whose ids are the bytes of the normalized text. */
    private static ObjectNode showingEveryByte() throws IOException {
        ObjectNode definition = json("{'model':{'type':'BPE','byte_fallback':true,'merges':[]}}");
        ObjectNode vocabulary = definition.withObject("/model/vocab");
        IntStream.range(0, 256).forEach(value -> vocabulary.put(Bpe.byteToken(value), value));
        return definition;
    }

    /** A model with a token for each character of the commoner scripts, which marks those that do not start a word. */
    private static ObjectNode showingEveryWord() throws IOException {
        ObjectNode definition = json("{'model':{'type':'WordPiece','unk_token':'?','continuing_subword_prefix':'##',"
                + "'max_input_chars_per_word':100}}");
        ObjectNode vocabulary = definition.withObject("/model/vocab");
        IntStream.concat(IntStream.range(0, 0x700), "▁你好世界，。\u3000\u2003\u2028Ⅷ🙂𝐀𝟘".codePoints())
                .mapToObj(Character::toString)
                .forEach(character ->
                        vocabulary.put(character, vocabulary.size()).put("##" + character, vocabulary.size()));
        return definition;
    }

    private static ObjectNode read(Path folder) {
        return (ObjectNode) HuggingFaceFiles.read(folder).definition();
    }

    private static ObjectNode json(String singleQuoted) throws IOException {
        return (ObjectNode) ModelFolder.JSON.readTree(singleQuoted.replace('\'', '"'));
    }

    private static final class Pair {
        private final NativeTokenizer library;
        private final Step inJava;

        Pair(ObjectNode definition) {
            JsonNode vocabulary = definition.at("/model/vocab");
            List<String> tokens = vocabulary.isArray()
                    ? vocabulary
                            .valueStream()
                            .map(piece -> piece.get(0).asText())
                            .toList()
                    : vocabulary.properties().stream()
                            .sorted(Comparator.comparingInt(
                                    entry -> entry.getValue().asInt()))
                            .map(Map.Entry::getKey)
                            .toList();
            library = new NativeTokenizer(definition.toString());
            inJava = JavaTokenizer.of(definition, tokens, PipelineTraits.of(definition), library);
        }

        /** False if Java declines the text; fails if it gives other ids. */
        boolean agreeOn(String text) {
            IntList ids = new IntList();
            boolean accepted = inJava.appendAny(text.toCharArray(), 0, text.length(), ids);
            if (accepted) {
                assertThat(ids.toArray()).as(() -> Wording.printable(text)).isEqualTo(library.ids(text));
            }
            return accepted;
        }
    }
}
