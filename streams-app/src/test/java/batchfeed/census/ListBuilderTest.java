package batchfeed.census;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import batchfeed.Feeds;
import batchfeed.census.ListBuilder.Existing;
import batchfeed.census.ListBuilder.Options;
import batchfeed.config.FeedConfig;
import batchfeed.task.WordShape;
import batchfeed.text.TextFile;
import batchfeed.vocabulary.ListFile;
import batchfeed.vocabulary.ListForm;
import batchfeed.vocabulary.Tally;
import batchfeed.vocabulary.Vocabulary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ListBuilderTest {
    private static final Options PLAIN = new Options(Existing.KEEP, List.of(), 1, Integer.MAX_VALUE);
    private static final Options EXTEND = new Options(Existing.EXTEND, List.of(), 1, Integer.MAX_VALUE);
    private static final String CLASSES = "task: classification\nlabels: labels.txt\ntokenizer: {path: t.json}";
    private static final String SPACED =
            "task: classification\nlabels: labels.txt\ntokenizer: {type: space, vocabulary: v.txt}";
    private static final String SYNTAX = "task: syntax\nvocabularies: {words: w.txt, shapes: s.txt, relations: r.txt}";

    @TempDir
    Path folder;

    private final List<String> notices = new ArrayList<>();

    @Test
    void labelsAreSortedWithNumbersByValueAndNoneIsTooRare() throws IOException {
        build(
                CLASSES,
                new Options(Existing.KEEP, List.of(), 5, 1),
                "{'label':10}",
                "{'label':'b'}",
                "{'label':2}",
                "{'label':'a'}",
                "{}");
        assertThat(lines("labels.txt")).containsExactly("2", "10", "a", "b");
    }

    @Test
    void aWholeNumberIsListedOnceAndMinusOneIsPointedOut() throws IOException {
        Files.writeString(folder.resolve("labels.txt"), "2.0\n");
        build(CLASSES, EXTEND, "{'label':1.0}", "{'label':1}", "{'label':2.0}", "{'label':-1}");
        assertThat(lines("labels.txt")).containsExactly("2.0", "1", "-1");
        assertThat(notices).singleElement().asString().contains("-1", "no label");
    }

    @Test
    void numberedLabelsAreNoNames() throws IOException {
        build(CLASSES + "\nnumbered-labels: true", PLAIN, "{'label':0}", "{'label':'a'}");
        assertThat(lines("labels.txt")).containsExactly("a");
    }

    @Test
    void tagsBeginWithOutsideAndLackTheIgnoredOne() throws IOException {
        build(
                "task: tagging\nlabels: new/tags.txt.gz\nignore-tag: X\ntokenizer: {path: t.json}",
                PLAIN,
                "{'tags':['I-A','X','O','B-A']}",
                "{'words':['a'],'tags':['O','JUNK']}");
        assertThat(lines("new/tags.txt.gz")).containsExactly("O", "B-A", "I-A");
    }

    @Test
    void wordsAreLowercasedAndCommonestFirst() throws IOException {
        build(
                SYNTAX,
                new Options(Existing.KEEP, List.of(), 2, 100),
                "{'words':['c','B','a','b','A','b','<unk>','<unk>'],'relations':['root','det','det','det','det','det','det','det']}");
        assertThat(lines("w.txt")).containsExactly("<pad>", "<unk>", "b", "a");
        assertThat(lines("r.txt")).containsExactly("<pad>", "det", "root");
        assertThat(lines("s.txt")).startsWith("<pad>", "<unk>").contains(WordShape.of("Москва"), WordShape.of("42"));
    }

    @Test
    void theMaximumSizeCountsSpecialTokens() throws IOException {
        List<ListBuilder.Written> written = build(
                "task: translation\nvocabularies: {source: both.txt, target: ./both.txt}",
                new Options(Existing.KEEP, List.of(), 1, 6),
                "{'text':'a b b','target':'c c c a d'}");
        assertThat(lines("both.txt")).containsExactly("c", "a");
        assertThat(written).singleElement().extracting("size", "coverage").containsExactly(6, 5 / 8.0);
    }

    @Test
    void featuresHaveTheirOwnListsWithTheDefaults() throws IOException {
        build(
                "task: translation\nvocabularies: {source: s.txt, target: t.txt, features: [f.txt]}\nfeature-defaults: D\ndecoder-start: <go>",
                PLAIN,
                "{'text':'a￨N b￨V','target':'x'}",
                "{'text':'bad￨N bare','target':'y'}");
        assertThat(List.of(lines("s.txt"), lines("t.txt"), lines("f.txt")))
                .containsExactly(List.of("a", "b"), List.of("<go>", "x"), List.of("D", "N", "V"));
        assertThat(notices).singleElement().asString().contains("left out 1 sentence");
    }

    @Test
    void transformsComeFirstButNotThoseOnlyForTraining() throws IOException {
        build(
                "task: translation\nobjective: lm\nvocabularies: {source: s.txt, target: t.txt}\n"
                        + "sources: {default: {transforms: [lowercase, {dropout: {rate: 0.9}}]}}",
                PLAIN,
                "{'text':'A B C D E'}");
        assertThat(lines("s.txt")).containsExactly("a", "b", "c", "d", "e").isEqualTo(lines("t.txt"));
    }

    @Test
    void aCharTokenizerCanSpellTheWordsThatWereLeftOut() throws IOException {
        build(
                "task: masked-lm\ntokenizer: {type: char, vocabulary: v.txt}",
                new Options(Existing.KEEP, List.of(), 2, 100),
                "{'text':'Go go猫猫 up'}");
        assertThat(lines("v.txt"))
                .containsExactly("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##o", "##p", "g", "u", "go", "猫");
    }

    @Test
    void extendingKeepsEveryId() throws IOException {
        Files.writeString(folder.resolve("labels.txt"), "\uFEFFz \r\n\r\nm");
        Set<PosixFilePermission> secret = PosixFilePermissions.fromString("rw-------");
        Files.setPosixFilePermissions(folder.resolve("labels.txt"), secret);
        build(CLASSES, EXTEND, "{'label':'a'}", "{'label':'z'}");
        assertThat(Files.getPosixFilePermissions(folder.resolve("labels.txt"))).isEqualTo(secret);
        assertThat(Vocabulary.ofLabels(config(CLASSES)).items()).containsExactly("z", "m", "a");
    }

    @Test
    void aListThatExistsChangesOnlyOnRequest() throws IOException {
        Files.writeString(folder.resolve("v.txt"), "pretrained\n");
        build(SPACED, PLAIN, "{'text':'w','label':'a'}");
        assertThatThrownBy(() -> build(SPACED, PLAIN, "{'label':'b'}")).hasMessageContainingAll("--extend", "--force");
        build(SPACED, new Options(Existing.REPLACE, List.of("labels"), 1, 100), "{'text':'w','label':'c'}");
        assertThat(lines("labels.txt")).containsExactly("c");
        assertThat(lines("v.txt")).containsExactly("pretrained");
    }

    @ParameterizedTest
    @EnumSource(ListForm.class)
    void whatAListCanHoldReadsBackAsItself(ListForm form) throws IOException {
        Random random = new Random(3);
        String alphabet = "ab #\t\r\n\uFEFF\u2028\u3000\u0085\0";
        List<String> items = Stream.generate(() -> random.ints(random.nextInt(4), 0, alphabet.length())
                        .mapToObj(i -> alphabet.substring(i, i + 1))
                        .collect(Collectors.joining()))
                .limit(5000)
                .distinct()
                .filter(form::canHold)
                .toList();
        Path file = folder.resolve("labels.txt");
        new ListFile(file, form, Set.of(), new Tally()).replace(items);
        assertThat(items).hasSizeGreaterThan(100);
        assertThat(form.read(file, config(CLASSES)))
                .isEqualTo(
                        Stream.concat(form.implied().stream(), items.stream()).toList());
    }

    @Test
    void anItemThatNoLineCanHoldIsReported() throws IOException {
        build(CLASSES, PLAIN, "{'label':'a'}", "{'label':'b\\nc'}");
        assertThat(lines("labels.txt")).containsExactly("a");
        assertThat(notices).singleElement().asString().contains("'b<U+000A>c'");
    }

    private FeedConfig config(String yaml) throws IOException {
        return FeedConfig.load(Files.writeString(folder.resolve("feed.yaml"), "name: test\n" + yaml));
    }

    private List<ListBuilder.Written> build(String yaml, Options options, String... sentences) throws IOException {
        ListBuilder builder = new ListBuilder(config(yaml), options, notices::add);
        for (String sentence : sentences) {
            builder.add(Feeds.sentence(sentence));
        }
        return builder.write();
    }

    private List<String> lines(String name) {
        return TextFile.lines(folder.resolve(name));
    }
}
