package batchfeed.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.ByteFuzzer;
import batchfeed.config.FeedConfig;
import batchfeed.error.Failure;
import batchfeed.record.BadSentence;
import batchfeed.record.Body;
import batchfeed.record.Reason;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A case's first byte picks how it is read, so damage also hands one format's bytes to another's reader. */
class CorpusFuzzTest {
    private record Sample(String task, String file, String options, String content) {}

    private record Way(String file, CorpusOptions options, FeedConfig config) {}

    private static final String LISTS = """
            sep=,
            Title
            words,tags,id
            "['a' ""it's"" '\\x41']",[ 0  1 10],1
            "[""b"", ""c""]","('X', 'Y')",2
            a b,X Y,3
            "[np.str_('a')
             'b']","[1, 0]",
            """;
    private static final String TREE = """
            # sent_id = 1
            # text = a b
            1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_
            1\ta\ta\tX\t_\t_\t0\troot\t_\t_
            2\tb\tb\tY\t_\t_\t1\tdep\t_\t_

            """;
    private static final String LINES =
            "{\"text\": \"a\\n\", \"label\": 1.0}\r\n{\"text\": \"é\", \"n\": [{}, null]}\n";
    private static final List<Sample> SAMPLES = List.of(
            new Sample("classification", "a.csv", "", "\uFEFFText;label\r\n\"a\r\n\"\"b\";x\r\n;\r\nc;1.0\r\n"),
            new Sample("tagging", "b.csv", "", LISTS),
            new Sample("classification", "c.tsv", "--columns label,,text", "x\t1\t\"a\tb\"\ny\t2\tc\n"),
            new Sample("causal-lm", "d.tsv", "--no-quotes --field text={q}\\n{r}", "q\tr\ttarget\n\"a\tb\tc\nd\t\te\n"),
            new Sample("tagging", "e.csv", "--sentence-column s", "s,word,tag\n1,a,X\n,\",\",O\n1, ,O\n2,b,Y\n"),
            new Sample(
                    "causal-lm",
                    "f.csv",
                    "",
                    "messages\n\"[{'role': 'user', 'content': 'a'}\n {'role': 'assistant', 'content': 'b'}]\"\n"),
            new Sample("tagging", "g.conll", "", "# a b c\n-DOCSTART- O\n\n#x O\n  O\nb\tX\n\nc Y\n"),
            new Sample(
                    "tagging",
                    "h.iob2",
                    "--word-column 2 --tag-column 3 --comments",
                    "# c\n1\ta\tX\t-\n2\t#\tO\t-\n\n1\tb\tO\t-"),
            new Sample("syntax", "i.conllu", "", TREE + TREE),
            new Sample(
                    "tagging",
                    "j.conllup",
                    "--tag-column NE",
                    "# global.columns = ID FORM NE HEAD\n1\ta\tX\t0\n2\tb\tO\t_\n"),
            new Sample("classification", "k.txt", "--format fasttext", "__label__a b c\n\t__label__d\te\nf\n"),
            new Sample(
                    "masked-lm",
                    "l.json",
                    "",
                    "[{\"text\": \"}\\\"\\\\\", \"n\": {\"a\": [1]}},\n {\"text\": \"b\"}]\n[]"),
            new Sample(
                    "masked-lm",
                    "m.json",
                    "--field text={text}{n.a}",
                    "{\n\"text\": \"a\", \"n\": {\"a\": 1}}\n{\"text\": \"b\"}"),
            new Sample("classification", "n.jsonl", "", LINES),
            new Sample("masked-lm", "o.txt", "", "one\r\n\n[ two\nthree"),
            new Sample("classification", "p.jsonl.gz", "", LINES),
            new Sample("classification", "q.jsonl.bz2", "", LINES),
            new Sample("classification", "r.jsonl.zst", "", LINES));
    private static final Map<String, String> PACKERS = Map.of("gz", "gz", "bz2", "bzip2", "zst", "zstd");

    @Test
    void aDamagedFileIsReadOrRefused(@TempDir Path folder) throws IOException {
        Reading in = new Reading(folder);
        List<Way> ways = new ArrayList<>();
        List<byte[]> valid = new ArrayList<>();
        for (Sample sample : SAMPLES) {
            for (String skipping : List.of("", " --skip-bad")) {
                String call = (sample.file() + " " + sample.options()).strip() + skipping;
                valid.add(ArrayUtils.addFirst(bytesOf(sample), (byte) ways.size()));
                ways.add(new Way(sample.file(), in.options(call), in.config(sample.task())));
            }
        }
        ByteFuzzer.run("corpus files", 1000, valid, bytes -> {
            Way way = ways.get(bytes.length == 0 ? 0 : Math.floorMod(bytes[0], ways.size()));
            in.file(way.file(), Arrays.copyOfRange(bytes, Math.min(1, bytes.length), bytes.length));
            read(way);
        });
    }

    private static void read(Way way) {
        try {
            way.options().checkedCorpus(way.config()).read(Body::of, () -> {}, notice -> {});
        } catch (BadSentence e) {
            throw new IllegalStateException("a fault that names no file", e);
        } catch (Failure e) {
            throw new BadSentence(Reason.UNDECODABLE, e.getMessage());
        }
    }

    private static byte[] bytesOf(Sample sample) throws IOException {
        String packer = PACKERS.get(sample.file().substring(sample.file().lastIndexOf('.') + 1));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out =
                packer == null ? bytes : new CompressorStreamFactory().createCompressorOutputStream(packer, bytes)) {
            out.write(sample.content().getBytes(UTF_8));
        }
        return bytes.toByteArray();
    }
}
