package batchfeed.task;

import static org.assertj.core.api.Assertions.assertThat;

import batchfeed.Feeds;
import batchfeed.PlainDjl;
import batchfeed.RealTokenizers;
import batchfeed.batching.Pipeline;
import batchfeed.error.Wording;
import batchfeed.huggingface.HuggingFaceFiles;
import batchfeed.record.Sentence;
import batchfeed.record.Sentence.Segment;
import batchfeed.tokenize.SpecialTokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A causal-lm row has the ids of its parts joined, and a part starts where the ids of the text before it differ. */
class JoinedTextTest {
    private static final String ONE_ROW_A_BATCH = "max-length: 100000\nbatch: {max-sentences: 1}\n";
    private static final List<String> FRAGMENTS = List.of(
            " ",
            " ",
            "  ",
            "\n",
            "\n\n",
            "\t",
            "the",
            " the",
            " river",
            "bo",
            "ats",
            "ing",
            "A:",
            "No",
            ".",
            "'s",
            "123",
            "4",
            "é",
            "\u0301",
            "你好",
            "🙂",
            "</s>",
            "<|im_end|>",
            "<|endoftext|>",
            "[SEP]",
            "<mask>",
            "-".repeat(70),
            "a".repeat(60),
            " ".repeat(130));

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "openai-community/gpt2",
                "HuggingFaceTB/SmolLM2-135M-Instruct",
                "FacebookAI/roberta-base",
                "FacebookAI/xlm-roberta-base",
                "google-t5/t5-small",
                "google/flan-t5-small",
                "google-bert/bert-base-uncased",
                "split-pattern",
                "whole-text",
                "metaspace-first"
            })
    void aRowHasTheIdsOfTheJoinedText(String model) throws IOException {
        Path files = RealTokenizers.folder(model);
        SpecialTokens special = HuggingFaceFiles.read(files).tokenizer().special();
        Random random = new Random(Long.getLong("seed", 5));
        List<Sentence> sentences = new ArrayList<>();
        List<String> ids = new ArrayList<>();
        List<String> labels = new ArrayList<>();
        try (PlainDjl plain = new PlainDjl(files)) {
            for (int i = 0; i < Integer.getInteger("cases", 90); i++) {
                boolean conversation = i % 3 == 0;
                List<Segment> parts = new ArrayList<>();
                parts.add(new Segment("The " + text(random), false));
                for (int turn = conversation ? random.nextInt(16) : 0; turn > 0; turn--) {
                    parts.add(new Segment(text(random), random.nextBoolean()));
                }
                parts.add(new Segment(text(random) + " old river" + text(random), true));
                sentences.add(
                        conversation
                                ? Sentence.builder().segments(parts).build()
                                : Sentence.builder()
                                        .text(parts.get(0).text())
                                        .target(parts.get(1).text())
                                        .build());
                int[] whole = plain.ids(parts.stream().map(Segment::text).collect(Collectors.joining()));
                int[] end = conversation || whole[whole.length - 1] == special.end()
                        ? new int[0]
                        : new int[] {special.end()};
                int[] begin = special.single().before();
                ids.add(joined(begin, whole, end));
                labels.add(joined(TokenizedTask.filled(begin.length, Task.IGNORED), learned(plain, parts, whole), end));
            }
        }
        Feeds feed = run("tokenizer: {path: '" + files + "'}\n" + ONE_ROW_A_BATCH, sentences);
        assertThat(feed.rejects).isEmpty();
        assertThat(feed.values("input_ids")).isEqualTo(ids);
        List<String> given = feed.values("labels");
        for (int i = 0; i < labels.size(); i++) {
            assertThat(given.get(i))
                    .as(Wording.printable(sentences.get(i).toString()))
                    .isEqualTo(labels.get(i));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"whole-text", "metaspace-first"})
    void aTargetGainsNoSpaceOfItsOwn(String model) {
        String config = "task: causal-lm\ntokenizer: {path: @" + model + "}\n";
        for (String more : List.of("", "batch: {pack: true}", "overflow: split")) {
            Feeds feed = Feeds.run(folder, config + more, "{'text': 'A.', 'target': 'K'}");
            assertThat(feed.spelled("labels").get(0)).matches("(- )+K </s>");
            assertThat(feed.spelled("input_ids").get(0).replace(" ", "")).isEqualTo("<s>▁A.K</s>");
        }
    }

    /** Were each turn's prefix tokenized anew, the bound on that work would reject this. */
    @ParameterizedTest
    @ValueSource(strings = {"split-pattern", "whole-text"})
    void aConversationOfThousandsOfTurnsLosesNoLabel(String model) {
        List<Segment> turns =
                Collections.nCopies(3000, List.of(new Segment("K?", false), new Segment("Q?", true))).stream()
                        .flatMap(List::stream)
                        .toList();
        Feeds feed = run(
                "tokenizer: {path: @" + model + "}\noverflow: split\nbatch: {max-sentences: 1}",
                List.of(Sentence.builder().segments(turns).build()));
        assertThat(String.join("", feed.spelled("labels")).replace(" ", "")).matches("-+(Q\\?--){2999}Q\\?");
    }

    @Test
    void withDropoutThePromptIsStillNotLearned() throws IOException {
        Path model = Feeds.tokenizer("byte-level");
        Files.copy(model.resolve("tokenizer_config.json"), folder.resolve("tokenizer_config.json"));
        String definition = Files.readString(model.resolve("tokenizer.json"));
        assertThat(definition).contains("\"dropout\":null");
        Feeds.write(folder, "tokenizer.json", definition.replace("\"dropout\":null", "\"dropout\":0.5"));
        Feeds feed = run(
                "tokenizer: {path: tokenizer.json}\n" + ONE_ROW_A_BATCH,
                Collections.nCopies(
                        30,
                        Sentence.builder()
                                .text("🙂 the old river and the boats")
                                .target(" 12")
                                .build()));
        assertThat(feed.spelled("labels")).hasSize(30).allMatch(row -> row.matches("(- )+Ġ 1 2 <\\|endoftext\\|>"));
    }

    private Feeds run(String config, List<Sentence> sentences) {
        return Feeds.run(Pipeline.load(Feeds.config(folder, "task: causal-lm\n" + config)), sentences);
    }

    /** By the rule as it is stated, in quadratic time. */
    private static int[] learned(PlainDjl plain, List<Segment> parts, int[] whole) {
        int[] labels = whole.clone();
        StringBuilder before = new StringBuilder();
        for (Segment part : parts) {
            int start = Arrays.mismatch(plain.ids(before.toString()), whole);
            for (int i = start; start >= 0 && i < whole.length; i++) {
                labels[i] = part.train() ? whole[i] : Task.IGNORED;
            }
            before.append(part.text());
        }
        return labels;
    }

    private static String text(Random random) {
        return Stream.generate(() -> FRAGMENTS.get(random.nextInt(FRAGMENTS.size())))
                .limit(random.nextInt(14))
                .collect(Collectors.joining());
    }

    private static String joined(int[]... parts) {
        return Arrays.stream(parts)
                .flatMapToInt(IntStream::of)
                .mapToObj(String::valueOf)
                .collect(Collectors.joining(" "));
    }
}
